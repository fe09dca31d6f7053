"""From HTML to a PDF that is both PDF/A-3a and PDF/UA-1, with nothing fetched on the way."""

import contextlib
import io
import os
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from types import ModuleType
from typing import Any

from governance.errors import InputError, SetupError
from governance.report.assets import TEMPLATES
from governance.wording import listed

_INSTALL_LINES = {
    "apt-get": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "dnf": "sudo dnf install pango",
    "apk": "sudo apk add pango",
    "pacman": "sudo pacman -S pango",
    "brew": "brew install pango",
}


@dataclass(frozen=True)
class Attached:
    name: str
    description: str
    content: bytes


def require_weasyprint() -> ModuleType:
    try:
        # Without Pango, importing prints a banner and raises OSError.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        line = next((line for tool, line in _INSTALL_LINES.items() if shutil.which(tool)), _INSTALL_LINES["apt-get"])
        raise SetupError(f"PDFs need the Pango library, which is not installed. Install it with: {line}") from None
    return weasyprint  # type: ignore[no-any-return]


def to_pdf(html: str, made_at: datetime, attached: Sequence[Attached] = ()) -> bytes:
    """The same arguments give the same bytes."""
    weasyprint = require_weasyprint()
    # The default fetcher would read any local file or URL that the page names.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    attachments = [
        weasyprint.Attachment(
            string=each.content,
            name=each.name,
            description=each.description,
            created=made_at,
            modified=made_at,
            relationship="Data",
        )
        for each in attached
    ]
    options = {"pdf_variant": "pdf/a-3a", "pdf_tags": True, "attachments": attachments}
    try:
        with _dated(made_at):
            document = weasyprint.HTML(string=html, url_fetcher=fetcher).render(**options)
            _claim_accessibility(document.metadata)
            pdf = bytes(document.write_pdf(**options))
    except weasyprint.urls.FatalURLFetchingError:
        raise InputError(
            "A template names a file or an address, and the renderer fetches none. Embed it as a data: URL."
        ) from None
    _refuse_empty_boxes(document)
    return pdf


@contextlib.contextmanager
def _dated(moment: datetime) -> Iterator[None]:
    """Embedded fonts carry the time of their making, unless this variable gives one."""
    before = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = str(int(moment.timestamp()))
    try:
        yield
    finally:
        del os.environ["SOURCE_DATE_EPOCH"]
        os.environ.update({"SOURCE_DATE_EPOCH": before} if before else {})


def _claim_accessibility(metadata: Any) -> None:
    """WeasyPrint names one standard per file, and a tagged PDF/A lacks only this mark to be PDF/UA too."""
    generate, mark = metadata.generate_rdf_metadata, (TEMPLATES / "pdfua.xmp").read_bytes()
    metadata.generate_rdf_metadata = lambda *about: generate(*about).replace(b"</rdf:RDF>", mark + b"</rdf:RDF>")


def _refuse_empty_boxes(document: Any) -> None:
    if missing := sorted({code for font in document.fonts.values() for code in font.missing}):
        names = [f"U+{code:04X} ({unicodedata.name(chr(code), 'unnamed').lower()})" for code in missing]
        raise InputError(
            f"No font covers {listed(names, 3)}, which the PDF would show as an empty box. Name a font that does "
            "in 'branding.fonts', install one, or give the column or category a label in the dictionary."
        )
