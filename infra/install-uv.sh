#!/bin/sh
# Puts uv into the folder given, and changes nothing else on the machine if Python has pip or venv.
set -eu
folder=$1
echo "Installing uv into $folder"
if python3 -m pip --version >/dev/null 2>&1; then
    python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$folder" "uv>=0.9"
    exit
fi
if ! python3 -c "import ensurepip" 2>/dev/null; then
    # Debian and Ubuntu ship Python without either.
    sh "$(dirname "$0")/system-install.sh" "Python's venv module" apt-get install -y python3-venv
fi
python3 -m venv "$folder"
"$folder/bin/python" -m pip install --quiet --disable-pip-version-check "uv>=0.9"
