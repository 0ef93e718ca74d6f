"""Refuses a page that is nested too deeply, before the parser spends time in the square of the depth on it."""

import re
from collections import Counter

from provider_mcp.core.errors import Refusal

MAX_NESTING = 1000
_TAG = re.compile(rb"<(?:!--.*?(?:-->|\Z)|(script|style|textarea|svg)\b.*?(?:</\1|\Z)|(/?)([a-z][\w:-]*+))", re.DOTALL)
# These are empty, or the next of their kind closes them, so they do not pile up.
_FLAT = {*b"area base br col embed hr img input link meta param source track wbr".split()}
_FLAT |= {*b"a dd dt li option optgroup p rp rt tbody td th tr".split()}


class TooDeep(Refusal):
    """Its text follows the name of the page."""


def check_nesting(source: bytes) -> None:
    """Counts the elements that are open, by name. What slips past meets the worker's time limit."""
    if source.count(b"<") <= MAX_NESTING:
        return
    unclosed: Counter[bytes] = Counter()
    depth = 0
    for tag in _TAG.finditer(source.lower()):
        _, closes, name = tag.groups()
        if name and name not in _FLAT and (unclosed[name] or not closes):
            step = -1 if closes else 1
            unclosed[name] += step
            depth += step
            if depth > MAX_NESTING:
                raise TooDeep(f"is over the limit of {MAX_NESTING:,} nested elements. Close its tags.")
