"""Where the templates and fonts are installed."""

from importlib.resources import files
from pathlib import Path

TEMPLATES = Path(str(files("governance.templates")))
FONT_FAMILY = "Open Sans"
FONTS = {
    400: TEMPLATES / "fonts" / "OpenSans-Regular.ttf",
    600: TEMPLATES / "fonts" / "OpenSans-Semibold.ttf",
}
