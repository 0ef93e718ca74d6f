"""Finds a page that is nested too deeply to parse. The parser's time grows with the square of the depth."""

import re
from collections import Counter

MAX_NESTING = 1000
_TAG = re.compile(rb"<(?:!--.*?(?:-->|\Z)|(script|style|textarea|svg)\b.*?(?:</\1|\Z)|(/?)([a-z][\w:-]*+))", re.DOTALL)
# These are empty, or the next of their kind closes them, so they do not pile up.
_FLAT = {*b"area base br col embed hr img input link meta param source track wbr".split()}
_FLAT |= {*b"a dd dt li option optgroup p rp rt tbody td th tr".split()}


def is_too_deep(source: bytes) -> bool:
    """Counts the open elements by name. A page that this misses meets the worker's time limit instead."""
    if source.count(b"<") <= MAX_NESTING:
        return False
    unclosed: Counter[bytes] = Counter()
    depth = 0
    for tag in _TAG.finditer(source.lower()):
        _, closes, name = tag.groups()
        if name and name not in _FLAT and (unclosed[name] or not closes):
            step = -1 if closes else 1
            unclosed[name] += step
            depth += step
            if depth > MAX_NESTING:
                return True
    return False
