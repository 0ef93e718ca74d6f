"""The declarations and URLs of a style sheet or a `style` attribute, as tinycss2 tokenizes it."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import tinycss2
from tinycss2.ast import Node

from provider_mcp.pages.reading.nodes import CODE, CssUrl, Declaration, Rule, Span, Tag, offsets_in

_ESCAPED_QUOTES = re.compile(r"(&quot;|&apos;|&#0*3[49];|&#x2[27];)([^\"']*?)\1")
_BLANK = "whitespace", "comment"


class _Token(NamedTuple):
    node: Node
    span: Span


def read_rules(text: str, span: Span, tag: Tag | None = None) -> list[Rule]:
    """The CSS in `span` of `text`, which is as `without_code` gives it. With `tag`, it is that tag's attribute."""
    return _Reader(text, span, tag).rules()


class _Reader:
    def __init__(self, text: str, span: Span, tag: Tag | None) -> None:
        self._text, self._span, self._tag = text, span, tag
        self._css = text[span.start : span.end].replace("\ufeff", " ")
        if tag:
            self._css = _ESCAPED_QUOTES.sub(_with_plain_quotes, self._css)
        self._offset = offsets_in(self._css)

    def rules(self) -> list[Rule]:
        rules = []
        blocks: list[tuple[tuple[str, ...], list[Node], Span]]
        blocks = [((), tinycss2.parse_component_value_list(self._css), self._span)]
        while blocks:
            preludes, nodes, span = blocks.pop()
            declarations: list[Declaration] = []
            statement: list[_Token] = []
            for token in self._tokens(nodes, span.end):
                if token.node.type == "{} block":
                    inside = Span(token.span.start + 1, token.span.end - (self._text[token.span.end - 1] == "}"))
                    blocks.append(((*preludes, self._written(statement)), token.node.content, inside))
                    statement = []
                elif token.node == ";":
                    declarations += self._declaration(statement)
                    statement = []
                else:
                    statement.append(token)
            if declarations := declarations + self._declaration(statement):
                rules.append(Rule(preludes, span, declarations, self._tag))
        return sorted(rules, key=lambda rule: rule.span)

    def _tokens(self, nodes: list[Node], end: int) -> Iterator[_Token]:
        """tinycss2 gives where a token starts. It ends where the next one starts."""
        starts = [self._span.start + self._offset(node.source_line, node.source_column - 1) for node in nodes]
        for node, start, following in zip(nodes, starts, [*starts[1:], end], strict=False):
            if node.type not in _BLANK:
                yield _Token(node, Span(start, following))

    def _written(self, tokens: list[_Token]) -> str:
        return self._text[tokens[0].span.start : tokens[-1].span.end] if tokens else ""

    def _declaration(self, tokens: list[_Token]) -> list[Declaration]:
        if len(tokens) < 3 or tokens[0].node.type != "ident" or tokens[1].node != ":":
            return []
        span = Span(tokens[0].span.start, tokens[-1].span.end)
        urls = [url for url in self._urls(tokens[2:]) if CODE not in url.url]
        return [Declaration(tokens[0].node.lower_value, span, self._written(tokens[2:]), sorted(urls))]

    def _urls(self, tokens: list[_Token]) -> Iterator[CssUrl]:
        pending = [(token, "") for token in tokens]
        while pending:
            (node, span), function = pending.pop()
            if node.type == "function":
                arguments = list(self._tokens(node.arguments, span.end - 1))
                if node.lower_name != "url":
                    pending += ((argument, node.lower_name) for argument in arguments)
                elif len(arguments) == 1 and arguments[0].node.type == "string":
                    yield CssUrl(span, self._decoded(arguments[0].node.value), function)
            elif node.type == "url":
                yield CssUrl(span, self._decoded(node.value), function)
            elif node.type == "string" and function.endswith("image-set"):
                escaped = _ESCAPED_QUOTES.match(self._text, span.start)
                yield CssUrl(Span(*escaped.span()) if escaped else span, self._decoded(node.value), function)

    def _decoded(self, url: str) -> str:
        return html.unescape(url) if self._tag else url


def _with_plain_quotes(string: re.Match[str]) -> str:
    """A string that an attribute wrote between character references, at the same length."""
    return f'"{string[2]}"'.ljust(len(string[0]))
