"""From HTML to PDF, with nothing fetched on the way."""

import contextlib
import io
import shutil
from types import ModuleType

from governance.errors import SetupError

_INSTALL_LINES = {
    "apt-get": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "dnf": "sudo dnf install pango",
    "apk": "sudo apk add pango",
    "pacman": "sudo pacman -S pango",
    "brew": "brew install pango",
}


def require_weasyprint() -> ModuleType:
    try:
        # Without Pango, importing prints a banner and raises OSError.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        line = next((line for tool, line in _INSTALL_LINES.items() if shutil.which(tool)), _INSTALL_LINES["apt-get"])
        raise SetupError(f"PDFs need the Pango library, which is not installed. Install it with: {line}") from None
    return weasyprint  # type: ignore[no-any-return]


def to_pdf(html: str) -> bytes:
    weasyprint = require_weasyprint()
    # The default fetcher would read any local file or URL that the page names.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    return bytes(weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf())
