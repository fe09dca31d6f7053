"""Who acts, and who signs."""

import os
import pwd
from typing import Literal

from governance.records import Record


class Signatory(Record):
    """Who a certificate says that its holder is."""

    subject: str
    issuer: str
    sha256: str
    # "workspace" for a key that the workspace made for itself, and which nobody else vouches for.
    kind: Literal["workspace", "institution"]


def account() -> str:
    """The operating-system account, from the kernel. Variables such as USER are only typed names."""
    uid = os.geteuid()
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid-{uid}"
