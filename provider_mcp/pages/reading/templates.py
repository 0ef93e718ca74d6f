"""Hides PHP and template code from the tokenizers, without moving anything."""

import re
from typing import Literal

from provider_mcp.pages.reading.nodes import CODE

Syntax = Literal["html", "css", "jsx", "astro", "vue", "svelte"]

_STRING = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
# A "?>" ends PHP, except in a string, a heredoc or a block comment.
_HEREDOC = r"""<<<[ \t]*+['"]?(?P<word>\w++).*?(?:\n[ \t]*+(?P=word)\b|\Z)"""
_PHP_COMMENT = r"/\*.*?(?:\*/|\Z)|(?://|\#)(?:(?!\?>)[^\n])*+"
_PHP = rf"<\?(?!xml)(?:{_STRING}|{_HEREDOC}|{_PHP_COMMENT}|(?!\?>).)*+(?:\?>)?"
_FRONT_MATTER = r"\A\ufeff?\s*+---[ \t]*+\r?\n.*?\n---"
_LIQUID_COMMENT = r"\{%-?\s*+comment\b.*?(?:endcomment\s*+-?%\}|\Z)"


def _between(opening: str, closing: str) -> str:
    """A script may hold the opening alone, which must not hide the rest of the page."""
    return rf"{opening}(?:(?!{opening}|{closing}|</script).)*+{closing}"


def _braces(depth: int) -> str:
    inner = f"|{_braces(depth - 1)}" if depth else ""
    return rf"\{{(?:[^{{}}]{inner})*+\}}"


_MUSTACHE = _between(r"\{\{", r"\}\}")
_TEMPLATE_TAGS = _MUSTACHE, _between(r"\{%", r"%\}"), _between("<%", "%>")
_SERVER_SIDE_INCLUDE = _between("<!--#(?=echo|include|if|elif|else|endif|exec|set)", "-->")
_SERVER_CODE = _PHP, _FRONT_MATTER, _LIQUID_COMMENT, *_TEMPLATE_TAGS, _SERVER_SIDE_INCLUDE
_ATTRIBUTE_CODE = rf"(?<==){_braces(5)}"
_CODE: dict[Syntax, tuple[str, ...]] = {
    "html": _SERVER_CODE,
    "css": _SERVER_CODE,
    "vue": (_MUSTACHE,),
    # Astro's other expressions hold ordinary tags, as in `{open && <img>}`.
    "astro": (_FRONT_MATTER, _ATTRIBUTE_CODE, _between(r"\{/\*", r"\*/\}"), rf"""(?=\{{\s*+["'`]){_braces(5)}"""),
    "svelte": (_ATTRIBUTE_CODE, rf"""(?=\{{(?:[#:@"'`]|/\*)\S){_braces(5)}"""),
}
_PATTERNS = {syntax: re.compile("|".join(patterns), re.S) for syntax, patterns in _CODE.items()}


def without_code(text: str, syntax: Syntax) -> str:
    """Also without carriage returns, which tokenizers drop before they count."""
    hidden = _PATTERNS[syntax].sub(lambda code: CODE * len(code[0]), text)
    return hidden.replace("\r", " ").replace("\f", " ")
