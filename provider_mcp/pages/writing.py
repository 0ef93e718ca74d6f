"""Markup as edits, in a page's own syntax and encoding."""

import re
from collections.abc import Iterable, Mapping

from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.site.markup import element
from provider_mcp.site.markup.element import Element, Value

_NOT_ASCII = re.compile(r"[^\x00-\x7f\udc80-\udcff]")  # The surrogates are the page's own bytes, and stay.


def markup_for(page: Page, nodes: Iterable[Element | str]) -> str:
    return _inert(page, element.write(nodes, _syntax(page)))


def attribute(page: Page, name: str, value: Value) -> str:
    """With a space before it, or empty if it is left out."""
    return _inert(page, element.attribute(name, value, _syntax(page)))


def set_attributes(page: Page, tag: Tag, values: Mapping[str, Value]) -> list[Edit]:
    """Changes each in its place, or adds it after the others. None removes one."""
    edits = []
    for name, value in values.items():
        text, old = attribute(page, name, value), tag.attributes.get(name)
        if not old:
            edits += [insert(tag.attributes_end, text)] if text else []
        elif not text:
            edits.append(remove(page, old.span))
        elif old.value != as_text(value):
            edits.append(Edit(old.span, text[1:]))
    return edits


def as_text(value: Value) -> str | None:
    """What the reader gives for an attribute that was written with this value."""
    if isinstance(value, Mapping):
        return ";".join(f"{name}:{each}" for name, each in value.items()) or None
    if isinstance(value, bool):
        return "" if value else None
    return None if value is None else str(value)


def insert(position: int, text: str) -> Edit:
    return Edit(Span(position, position), text)


def remove(page: Page, span: Span) -> Edit:
    """Also removes the space before it, unless that must keep two attributes apart."""
    start = span.start
    if re.match(r"[\s/<>]", page.text[span.end : span.end + 1]):
        while page.text[start - 1 : start].isspace():
            start -= 1
    return Edit(Span(start, span.end), "")


def after(page: Page, tag: Tag, elements: list[Element]) -> list[Edit]:
    """Adds siblings. In JSX they need a fragment around them, unless an element holds them."""
    if not elements:
        return []
    if page.syntax == "jsx" and not tag.parent:
        return [insert(tag.span.start, "<>"), insert(tag.whole.end, markup_for(page, elements) + "</>")]
    return [insert(tag.whole.end, markup_for(page, elements))]


def _syntax(page: Page) -> element.Syntax:
    return "jsx" if page.syntax == "jsx" else "html"


def _inert(page: Page, markup: str) -> str:
    if page.extension == ".php":  # In a Blade template, @ starts a directive.
        markup = markup.replace("@", "&#64;")
    encoding = page.encoding or ("ascii" if page.syntax == "html" else "utf-8")
    return markup if encoding.startswith("utf") else _NOT_ASCII.sub(lambda found: f"&#{ord(found[0])};", markup)
