"""A page, style sheet or component as text that can be edited in ranges, and saved with all other bytes unchanged."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import webencodings

from provider_mcp.pages.reading import css, html, jsx
from provider_mcp.pages.reading.nodes import CODE, Rule, Span, Tag
from provider_mcp.pages.reading.templates import Syntax, without_code
from provider_mcp.store import content
from provider_mcp.store.paths import Parts

SERVED: dict[str, Syntax] = {
    ".css": "css",
    **dict.fromkeys((".html", ".htm", ".shtml", ".php", ".phtml"), "html"),
}
BUILT: dict[str, Syntax] = {
    ".astro": "astro",
    ".js": "jsx",
    ".jsx": "jsx",
    ".tsx": "jsx",
    ".vue": "vue",
    ".svelte": "svelte",
    ".liquid": "html",
}
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_COMMENT = re.compile(rb"<!--.*?-->", re.S)
_CHARSET = re.compile(rb"""(?:<meta[^<>]*?charset\s*=|\A@charset)\s*["']?([\w-]+)""", re.I)


class Edit(NamedTuple):
    span: Span
    text: str


class Page:
    def __init__(self, parts: Parts, source: bytes) -> None:
        """`parts` is its path in the project."""
        self.parts, self.source = parts, source
        self.extension = content.extension(parts[-1])
        self.syntax = (SERVED | BUILT)[self.extension]
        self.encoding = _declared_encoding(source)
        self.text = source.decode(self.encoding or "utf-8", "surrogateescape")

    @cached_property
    def visible(self) -> str:
        """The text, with `CODE` in place of each character of PHP or template code."""
        return self.text if self.syntax == "jsx" else without_code(self.text, self.syntax)

    @cached_property
    def tags(self) -> list[Tag]:
        """In the order of the text. Those in comments, scripts and code are left out."""
        if self.syntax == "css":
            return []
        return jsx.read_tags(self.text) if self.syntax == "jsx" else html.read_tags(self.visible, self.syntax)

    @cached_property
    def rules(self) -> list[Rule]:
        """Of a style sheet, or of a page's `<style>` elements and `style` attributes."""
        if self.syntax == "css":
            return css.read_rules(self.visible, Span(0, len(self.text)))
        rules = []
        for tag in self.tags if self.syntax != "jsx" else ():
            if tag.name == "style" and tag.content:
                rules += css.read_rules(self.visible, tag.content)
            if style := tag.attributes.get("style"):
                rules += css.read_rules(self.visible, style.value_span, tag)
        return rules

    def written(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def has_code(self, span: Span) -> bool:
        text = self.visible[span.start : span.end].replace('{" "}', "")  # A formatter writes a space so in JSX.
        return CODE in text or (self.syntax != "html" and "{" in text)

    def edited(self, edits: Iterable[Edit]) -> Page:
        """Edits must not overlap. Insertions at one position keep their order."""
        pieces: list[str] = []
        position = 0
        for span, text in sorted(edits, key=lambda edit: edit.span):
            if span.start < position:
                raise ValueError("edits overlap")
            pieces += self.text[position : span.start], text
            position = span.end
        if not pieces:
            return self
        text = "".join(pieces) + self.text[position:]
        return Page(self.parts, text.encode(self.encoding or "utf-8", "surrogateescape"))


def _declared_encoding(source: bytes) -> str | None:
    """None unless the file names one that gives its very bytes back."""
    name = next((name for mark, name in _BYTE_ORDER_MARKS.items() if source.startswith(mark)), None)
    label = _CHARSET.search(_COMMENT.sub(b"", source[:1024]))
    if not name and label and (known := webencodings.lookup(label[1].decode())):
        name = "utf-8" if known.name.startswith("utf-16") else known.codec_info.name
    with suppress(UnicodeError, LookupError):
        if name and source.decode(name, "surrogateescape").encode(name, "surrogateescape") == source:
            return name
    return None
