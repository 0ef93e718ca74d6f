"""What the readers find. Every position is an index into the page's text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

CODE = "\ufffc"  # Stands for each character of PHP or template code, so that no tokenizer looks inside it.


class Span(NamedTuple):
    start: int
    end: int


class Attribute(NamedTuple):
    span: Span  # From its name to its closing quote.
    value: str | None  # Decoded. None if code computes it.
    value_span: Span  # Inside the quotes.
    quote: str = ""


@dataclass(eq=False)
class Tag:
    name: str  # In lower case, except in a component, where `Image` is not `image`.
    span: Span  # Of the start tag.
    attributes: dict[str, Attribute]  # By their HTML names, in lower case.
    attributes_end: int  # Where another attribute would go.
    is_readable: bool = True  # False if code may add attributes.
    parent: Tag | None = field(default=None, repr=False)
    children: list[Tag] = field(default_factory=list, repr=False)
    end_tag: Span | None = None
    closes_itself: bool = False

    def get(self, name: str) -> str | None:
        """None if the attribute is absent, or is code."""
        return self.attributes[name].value if name in self.attributes else None

    def words(self, name: str) -> list[str]:
        return (self.get(name) or "").split()

    @property
    def whole(self) -> Span:
        return Span(self.span.start, (self.end_tag or self.span).end)

    @property
    def content(self) -> Span | None:
        return self.end_tag and Span(self.span.end, self.end_tag.start)


class CssUrl(NamedTuple):
    span: Span  # Of the whole `url(…)`, or of a string in `image-set()`.
    url: str
    function: str  # The function that holds it, such as "image-set", or "".


class Declaration(NamedTuple):
    name: str  # In lower case.
    span: Span  # From its name to the end of its value, without the semicolon.
    value: str  # As written.
    urls: list[CssUrl]


class Rule(NamedTuple):
    """A block of declarations, or a `style` attribute."""

    preludes: tuple[str, ...]  # Outermost first, as in ("@media print", ".hero"). Empty for an attribute.
    span: Span  # Between its braces or quotes.
    declarations: list[Declaration]
    tag: Tag | None = None  # The tag whose attribute it is.


def offsets_in(text: str) -> Callable[[int, int], int]:
    """Turns a line, counted from 1, and a column, counted from 0, into an index."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    return lambda line, column: starts[line - 1] + column
