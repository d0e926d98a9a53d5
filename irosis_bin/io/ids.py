"""People's and files' names, and the ids that stand for them in lists."""

import re
import unicodedata
from urllib.parse import quote, unquote


def composed(name: str) -> str:
    """macOS may store an accent apart from its letter, and keyboards type the two as one. Both are one name."""
    return unicodedata.normalize("NFC", name)


def escape_id(name: str) -> str:
    """Percent-escape whitespace, control characters and whatever looks like an escape already."""
    return re.sub(r"[\s\x00-\x1f\x7f\ufeff]|%(?=[0-9A-Fa-f]{2})", lambda found: quote(found[0]), name)


def display_name(identifier: str) -> str:
    return unquote(identifier)
