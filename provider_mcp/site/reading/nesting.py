"""Refuses a page that is nested too deeply, before the parser spends time in the square of the depth on it."""

import re
from collections import defaultdict

from provider_mcp.core.errors import Refusal

MAX_NESTING = 1000
_TAG = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|(script|style|textarea)\b.*?(?:</\1|\Z)"
    rb"""|(/?)([a-z][\w:-]*+)((?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+)>)""",
    re.DOTALL,
)


class TooDeep(Refusal):
    """Its text follows the name of the page."""


def _names(pattern: bytes) -> frozenset[bytes]:
    return frozenset(pattern.split())


_EMPTY = _names(b"area base br col embed hr img input link meta param source track wbr")
# The next of their kind closes these, so they do not pile up.
_END_IMPLIED = _names(b"a dd dt li option optgroup p rp rt tbody td th tr")
# The end tag of one of these leaves a block inside it open.
_INLINE = _names(b"a b big code em font i label s small span strong sub sup u")
_FOREIGN = b"svg", b"math"


def check_nesting(source: bytes) -> None:
    """A rough copy of the parser's stack of open elements. What slips past meets the worker's time limit."""
    if source.count(b"<") <= MAX_NESTING:
        return
    stack: list[bytes | None] = []  # None: closed, ahead of what was opened inside it.
    places: dict[bytes, list[int]] = defaultdict(list)
    depth = 0
    for tag in _TAG.finditer(source.lower()):
        _, closes, name, rest = tag.groups()
        if not name or name in _EMPTY:
            continue
        if not closes:
            # In HTML, <div/> opens an element.
            if not (rest.endswith(b"/") and any(name == root or places[root] for root in _FOREIGN)):
                places[name].append(len(stack))
                stack.append(name)
                depth += name not in _END_IMPLIED
                if depth > MAX_NESTING:
                    raise TooDeep(f"is over the limit of {MAX_NESTING:,} nested elements. Close its tags.")
        elif places[name] and name in _INLINE:
            stack[places[name].pop()] = None
            depth -= name not in _END_IMPLIED
        elif places[name]:
            place = places[name][-1]
            for closed in filter(None, stack[place:]):
                places[closed].pop()
                depth -= closed not in _END_IMPLIED
            del stack[place:]
