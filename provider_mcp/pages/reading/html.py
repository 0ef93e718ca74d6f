"""The tags of a page, or of a component that is written like one. The tokenizer is the HTML standard's."""

import re
from collections import Counter

from turbohtml import Token, TokenType, tokenize

from provider_mcp.pages.reading.nodes import CODE, Attribute, Span, Tag, offsets_in
from provider_mcp.pages.reading.templates import Syntax

_VOID = frozenset(("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track"))
_NAME = re.compile(r"</?([^\t\n />]+)")
# The tokenizer gives the attributes' values, and this gives their positions in a tag.
_ATTRIBUTE = re.compile(r"""([^\t\n />][^\t\n /=>]*+)(?:[\t\n ]*+=[\t\n ]*+(?:"([^"]*+)"|'([^']*+)'|([^\t\n >]*+)))?""")
_VUE_BINDING = re.compile(r"(?:v-bind)?:")
_CODE_IN_A_NAME = re.compile(rf"[{CODE}{{$]|\Av-bind\Z")  # As in {...rest}, or Blade's @if($a->b).
# The tokenizer takes all that follows these start tags for text. Where that is wrong, it is shown other names.
_NOSCRIPT = r"(?:(?<=<)|(?<=</))(?i:noscript)"
_HOLDS_TEXT = "(?i:script|style|textarea|title|iframe)"
_CLOSES_ITSELF = r"""(?=(?:"[^"]*+"|'[^']*+'|[^<>"'])*+(?<=/)>)"""
_MISREAD_IN_A_PAGE = re.compile(_NOSCRIPT)
_MISREAD_IN_A_COMPONENT = re.compile(
    rf"{_NOSCRIPT}|(?<=<){_HOLDS_TEXT}{_CLOSES_ITSELF}|(?:(?<=<)|(?<=</))(?=[A-Z]){_HOLDS_TEXT}"
)


def read_tags(text: str, syntax: Syntax) -> list[Tag]:
    """`text` is as `without_code` gives it. An element whose end tag is left out holds what follows it."""
    offset = offsets_in(text)
    tags: list[Tag] = []
    open_tags: list[Tag] = []
    open_names: Counter[str] = Counter()
    misread = _MISREAD_IN_A_PAGE if syntax == "html" else _MISREAD_IN_A_COMPONENT
    for token in tokenize(misread.sub(lambda name: "x" * len(name[0]), text), capture_source=True):
        if token.type not in (TokenType.START_TAG, TokenType.END_TAG):
            continue
        start = offset(token.line, token.col)
        span = Span(start, start + len(token.source or ""))
        written = _NAME.match(text, start)
        assert written
        name = written[1].lower() if syntax == "html" else written[1]
        if token.type == TokenType.START_TAG:
            tags.append(tag := _start_tag(text, name, span, token, syntax))
            if open_tags:
                tag.parent = open_tags[-1]
                tag.parent.children.append(tag)
            if name not in _VOID and not tag.closes_itself:
                open_tags.append(tag)
                open_names[name] += 1
        elif open_names[name]:
            while (closed := open_tags.pop()).name != name:
                open_names[closed.name] -= 1
            open_names[name] -= 1
            closed.end_tag = span
    return tags


def _start_tag(text: str, name: str, span: Span, token: Token, syntax: Syntax) -> Tag:
    values = dict(token.attrs or ())
    tag = Tag(name, span, {}, span.start + 1 + len(name), closes_itself=token.self_closing)
    for found in _ATTRIBUTE.finditer(text, tag.attributes_end, span.end):
        tag.attributes_end = found.end()
        key = found[1].lower()
        value = values.get(key)
        if _CODE_IN_A_NAME.search(key) or found[4] == "":  # After a bare `alt=`, a new attribute would be its value.
            tag.is_readable = False
        if CODE in found[0] or (syntax == "svelte" and "{" in found[0]) or (syntax == "astro" and "=`" in found[0]):
            value = None
        if syntax == "vue" and (binding := _VUE_BINDING.match(key)):
            key, value = key[binding.end() :], None
        group = found.lastindex or 1
        value_span = Span(*found.span(group)) if group > 1 else Span(found.end(), found.end())
        quote = {2: '"', 3: "'"}.get(group, "")
        tag.attributes.setdefault(key, Attribute(Span(*found.span()), value, value_span, quote))
    return tag
