"""Reads the credit that a picture or clip carries in its XMP. It needs no decoder."""

import html
import os
import re
from typing import BinaryIO

_END_BYTES = 128 * 1024
# XMP may hold a property as an element, or as an attribute in either kind of quotes.
_CREDIT = re.compile(rb"""photoshop:Credit(?:>([^<]{1,600})<|\s*=\s*(?:"([^"]{1,600})"|'([^']{1,600})'))""")


def credit_in(file: BinaryIO) -> str:
    """Empty if it names none. Each format keeps its XMP near one end of the file."""
    offsets = 0, max(0, os.fstat(file.fileno()).st_size - _END_BYTES)
    found = _CREDIT.search(b"".join(os.pread(file.fileno(), _END_BYTES, offset) for offset in offsets))
    return html.unescape(b"".join(found.groups(b"")).decode(errors="replace")).strip() if found else ""
