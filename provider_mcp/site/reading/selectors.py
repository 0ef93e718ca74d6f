"""CSS selectors, reduced to what can be looked for in a page that nobody is touching."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

MAX_LENGTH = 5000
_STATES = (
    r"(?:hover|active|focus(?:-within|-visible)?|visited|target|checked|open|popover-open|placeholder-shown"
    r"|(?:user-)?(?:in)?valid|indeterminate|fullscreen)(?![\w-])"
)
_STATE = re.compile(rf":not\(:{_STATES}\)|(?<![\\:]):{_STATES}", re.I)
_PART = re.compile(r"(?<!\\):(?::(?!-(?:moz|ms|o)-)[\w-]++|(?:before|after|first-l(?:ine|etter))\b)", re.I)
_TOKEN = re.compile(r"""\\.|"[^"]*+"|'[^']*+'|[(),]""")
_ATTRIBUTE = re.compile(r"\[[^\]]*+\]")
_NAME = re.compile(r"[.#]([a-zA-Z][a-zA-Z\d_-]*+)")


class Selector(NamedTuple):
    query: str
    part: str  # The pseudo-element, if any.
    states: frozenset[str]  # Such as :hover, which a visitor can bring about.
    specificity: tuple[int, int, int]
    name: bytes  # Text that a page must hold for there to be a match.


def selectors(rules: tuple[str, ...]) -> Iterator[Selector]:
    """Those of the last of some nested rules, without any that browsers reject."""
    written: list[str] = []
    for rule in rules:
        parent = written[0] if len(written) == 1 else f":is({','.join(written)})"
        if len(parent) * rule.count("&") > MAX_LENGTH or len(parent) > MAX_LENGTH:
            return
        nest = bool(written)
        written = [
            (each if "&" in each else f"& {each}").replace("&", parent) if nest else each for each in _split(rule)
        ]
    yield from filter(None, map(_selector, written))


def _split(rule: str) -> Iterator[str]:
    depth = start = 0
    for token in _TOKEN.finditer(rule):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "," and not depth:
            yield rule[start : token.start()].strip()
            start = token.end()
    yield rule[start:].strip()


def _selector(written: str) -> Selector | None:
    query = _STATE.sub(":is(*)", _PART.sub(":is(*)", written))
    try:
        _blank().css(query)
    except SelectolaxError:
        return None
    counted = re.sub(r"\\.|:where\([^)]*+\)|:(?:not|is|has)(?=\()", "", _ATTRIBUTE.sub(".a", written))
    ids, classes, tags = (
        len(re.findall(kind, counted)) for kind in ("#", r"\.|(?<!:):(?!:)", r"(?:^|[\s>+~])[a-zA-Z]")
    )
    name = _NAME.search(_ATTRIBUTE.sub("", written).partition("(")[0])
    return Selector(
        query,
        "".join(_PART.findall(written)).replace(":", "").lower(),
        frozenset(_STATE.findall(written)),
        (ids, classes, tags),
        name[1].encode() if name else b"",
    )


@cache
def _blank() -> LexborHTMLParser:
    return LexborHTMLParser("")
