#!/bin/sh
# Announces a system install, then makes it. Usage: system-install.sh WHAT COMMAND...
set -eu
what=$1
shift
sudo=
if [ "$(id -u)" != 0 ] && [ "$1" != brew ]; then sudo=sudo; fi
echo "This needs $what, which is missing. Installing it on this system with: ${sudo:+sudo }$*"
if [ "$1" = apt-get ]; then $sudo apt-get update -qq; fi
$sudo "$@"
