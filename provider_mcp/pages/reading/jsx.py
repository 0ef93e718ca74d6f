"""The tags of a JSX or TSX file, as tree-sitter parses it."""

import html
import re

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from provider_mcp.pages.reading.nodes import Attribute, Span, Tag

_TSX = Language(tree_sitter_typescript.language_tsx())
_ELEMENTS = Query(_TSX, "[(jsx_element) (jsx_self_closing_element)] @element")
_HTML_NAMES = {"classname": "class"}
_PLAIN_STRING = re.compile(r"""(["'`])((?:(?!\1|\$\{)[^\\])*)\1""")


def read_tags(text: str) -> list[Tag]:
    """A tag's parent is the element that holds it directly: inside an expression, it has none."""
    # With one byte for each character, the parser's positions are those of the text.
    source = re.sub(r"[^\x00-\x7f]", "x", text.replace("\ufeff", " ")).encode()
    tree = Parser(_TSX).parse(source)
    nodes = QueryCursor(_ELEMENTS).captures(tree.root_node).get("element", [])
    tags = {node.id: _tag(text, node) for node in sorted(nodes, key=lambda node: node.start_byte)}
    for node in nodes:
        parent = tags[node.id]
        parent.children = [tags[child.id] for child in node.named_children if child.id in tags]
        for child in parent.children:
            child.parent = parent
    return list(tags.values())


def _tag(text: str, node: Node) -> Tag:
    opening = node.child_by_field_name("open_tag") or node
    closing = node.child_by_field_name("close_tag")
    name = opening.child_by_field_name("name")
    tag = Tag(
        _written(text, name) if name else "",
        _span(opening),
        {},
        (name or opening).end_byte,
        is_readable=not node.has_error,
        end_tag=_span(closing) if closing else None,
        closes_itself=not closing,
    )
    for attribute in opening.children_by_field_name("attribute"):
        tag.attributes_end = attribute.end_byte
        if attribute.type == "jsx_attribute":
            key = _written(text, attribute.children[0]).lower()
            tag.attributes[_HTML_NAMES.get(key, key)] = _attribute(text, attribute)
        else:  # As in {...props}.
            tag.is_readable = False
    return tag


def _attribute(text: str, node: Node) -> Attribute:
    if node.child_count == 1:
        return Attribute(_span(node), "", Span(node.end_byte, node.end_byte))
    value = node.children[-1]
    inside = Span(value.start_byte + 1, value.end_byte - 1)
    if value.type == "string":
        return Attribute(_span(node), html.unescape(text[slice(*inside)]), inside, text[value.start_byte])
    return Attribute(_span(node), _constant(text, value.named_children[0]) if value.named_children else None, inside)


def _constant(text: str, node: Node) -> str | None:
    """A number, a string, or a style object of strings as CSS."""
    if node.type == "number":
        return _written(text, node)
    if node.type != "object":
        return _string(text, node)
    declarations = []
    for pair in node.named_children:
        key, value = pair.child_by_field_name("key"), pair.child_by_field_name("value")
        if not (key and value and key.type == "property_identifier" and (words := _string(text, value))):
            return None
        if ";" in words:
            return None
        declarations.append(re.sub("[A-Z]", r"-\g<0>", _written(text, key)).lower() + f":{words}")
    return ";".join(declarations)


def _string(text: str, node: Node) -> str | None:
    found = _PLAIN_STRING.fullmatch(_written(text, node))
    return found[2] if found else None


def _span(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def _written(text: str, node: Node) -> str:
    return text[node.start_byte : node.end_byte]
