#!/bin/sh
# Writes a random value for each password that compose.yaml requires. Usage: make-passwords.sh [FILE]
set -eu
here=$(dirname "$0")
umask 077
# The databases keep their first passwords, so an existing file is never replaced.
set -o noclobber
grep -o '{[A-Z_]*\(PASSWORD\|SECRET_KEY\):?' "$here/compose.yaml" | tr -d '{:?' | sort -u | while read -r name; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done > "${1:-$here/.env}"
