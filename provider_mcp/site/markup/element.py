"""An element as data, and the one writer of HTML and JSX. All outside text is escaped here."""

import html
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Syntax = Literal["html", "jsx"]
# True is an attribute with no value. False, None and an empty style leave it out. A style maps properties to values.
Value = str | int | bool | Mapping[str, str] | None

_VOID = {"img", "link", "meta", "source"}
_JSX_NAMES = {
    "autoplay": "autoPlay",
    "class": "className",
    "fetchpriority": "fetchPriority",
    "playsinline": "playsInline",
    "srcset": "srcSet",
}


@dataclass
class Element:
    name: str
    attributes: dict[str, Value] = field(default_factory=dict)
    children: list[Element | str] = field(default_factory=list)


def write(nodes: Iterable[Element | str], syntax: Syntax = "html") -> str:
    return "".join(escape(node) if isinstance(node, str) else _element(node, syntax) for node in nodes)


def escape(text: str) -> str:
    """Braces are escaped too, since they open code in JSX and in most templates."""
    return html.escape(text).replace("{", "&#123;").replace("}", "&#125;")


def attribute(name: str, value: Value, syntax: Syntax = "html") -> str:
    """With a space before it, or empty if it is left out."""
    if syntax == "jsx":
        name = _JSX_NAMES.get(name, name)
    if value is None or value is False or value == {}:
        return ""
    if value is True:
        return f" {name}"
    if isinstance(value, Mapping):
        if syntax == "jsx":
            pairs = (f"{_camel_case(key)}:{json.dumps(each)}" for key, each in value.items())
            return f" {name}={{{{{','.join(pairs)}}}}}"
        value = ";".join(f"{key}:{each}" for key, each in value.items())
    if syntax == "jsx" and isinstance(value, int):
        return f" {name}={{{value}}}"
    return f' {name}="{escape(str(value))}"'


def _element(element: Element, syntax: Syntax) -> str:
    start = f"<{element.name}" + "".join(attribute(name, value, syntax) for name, value in element.attributes.items())
    if element.name in _VOID:
        return start + (" />" if syntax == "jsx" else ">")
    return f"{start}>{write(element.children, syntax)}</{element.name}>"


def _camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda found: found[1].upper(), name)
