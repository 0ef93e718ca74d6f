"""Style sheets, as declarations and the URLs in them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import tinycss2

from provider_mcp.site.reading.document import Reference, Use

MAX_NESTING = 32
_LOADS = re.compile(r"url\(|image-set\(|@import", re.I)
# Up to the next ; { or } that is outside comments, strings and URLs.
_STATEMENT = re.compile(
    r"""((?:[^;{}/"'\\(]++|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\\r?.)*+"?|'(?:[^'\\\n]++|\\\r?.)*+'?|\\."""
    r"""|(?<=url)\((?!\s*+["'])(?:[^)\\]++|\\.)*+|[/(])*+)([;{}]?)""",
    re.I | re.S,
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_NAME = re.compile(r"(?:\s++|/\*.*?\*/|<!--)*+(@?[\w-]++)\s*+:?", re.S)
_PICTURE_PROPERTY = re.compile(
    r"(-webkit-)?(background|mask|mask-box|border|list-style)(-image(-source)?)?|content|shape-outside|--.*"
)
_FILE_PROPERTY = re.compile(r"src|cursor|(-webkit-)?(filter|clip-path)|fill|stroke|marker.*")
_OLD_FONT = re.compile(r"\.(eot|svgz?)([?#]|$)", re.I)


class Declaration(NamedTuple):
    name: str  # A property, or an at-rule that has no block.
    value: str
    within: tuple[str, ...]  # The selector or at-rule of each block around it, outermost first.
    block: int  # How many blocks were opened before it.


def declarations(css: str, holding: re.Pattern[str]) -> Iterator[Declaration]:
    """The declarations that `holding` matches. A whole parse would take a second and 80 MB a megabyte."""
    within: list[str] = []
    block = 0
    for statement in _STATEMENT.finditer(css):
        text, end = statement.groups()
        if end == "{":
            within.append(text)
            block += 1
            continue
        if holding.search(text) and (name := _NAME.match(text)) and len(within) <= MAX_NESTING:
            around = tuple(_COMMENT.sub("", opening).strip() for opening in within)
            yield Declaration(name[1].lower(), text[name.end() :], around, block)
        if end == "}" and within:
            within.pop()


def references_in(declaration: Declaration, styled: bool = True) -> Iterator[Reference]:
    name = declaration.name
    if not _LOADS.search(name + declaration.value) or name == "@namespace":
        return
    if name == "@import":
        use = Use.SPARE if declaration.block else Use.SHEET  # Browsers ignore one that follows a rule.
    elif _PICTURE_PROPERTY.fullmatch(name):
        use = Use.MEDIA
    else:
        use = Use.FILE if _FILE_PROPERTY.fullmatch(name) else Use.SPARE
    tried: tuple[str, ...] = ()
    for url in _urls(declaration.value, importing=name == "@import"):
        if name != "src":
            yield Reference(url, use, styled)
        elif _OLD_FONT.search(url):
            yield Reference(url, Use.SPARE, styled)
        else:
            yield Reference(url, use, styled, tried)
            tried = (*tried[:8], url)


def references(css: str, styled: bool = True) -> Iterator[Reference]:
    if _LOADS.search(css):
        for declaration in declarations(css, _LOADS):
            yield from references_in(declaration, styled)


def _urls(value: str, importing: bool) -> Iterator[str]:
    # Each entry: a token, and whether it is a URL if it is a string. The next to read is last.
    pending: list[tuple[Any, bool]] = [
        (token, importing) for token in reversed(tinycss2.parse_component_value_list(value, skip_comments=True))
    ]
    while pending:
        token, is_url = pending.pop()
        if token.type == "url" or (token.type == "string" and is_url):
            yield token.value
        elif token.type == "function":
            holds_urls = token.lower_name in ("url", "image-set", "-webkit-image-set")
            pending += ((inner, holds_urls) for inner in reversed(token.arguments))
