#!/bin/sh
# Installs WeasyPrint's system libraries, unless the Python given can already load them.
set -eu
if "$1" -c "import weasyprint" >/dev/null 2>&1; then exit; fi
install() { exec sh "$(dirname "$0")/system-install.sh" "the Pango library, to write PDFs" "$@"; }
has() { command -v "$1" >/dev/null; }
if has apt-get; then install apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; fi
if has dnf; then install dnf install -y pango; fi
if has apk; then install apk add pango; fi
if has pacman; then install pacman -S --noconfirm pango; fi
# XGBoost and LightGBM need libomp on macOS.
if has brew; then install brew install pango libomp; fi
echo "Install the Pango library with this system's package manager, then run make again." >&2
exit 1
