"""Reads an SVG from outside, and builds a copy of it in which nothing can run or load."""

import base64
import io
import re
from dataclasses import dataclass
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.media.decode import Picture
from provider_mcp.media.svg import css

NAMESPACE = "http://www.w3.org/2000/svg"
MAX_BYTES, MAX_ELEMENTS, MAX_DEPTH = 10 * 2**20, 50_000, 100
_EMBEDDED_SIDE = 1600
_TEXTS = {"text", "tspan", "textPath"}
ANIMATIONS = {"animate", "animateMotion", "animateTransform", "set"}
_DRAWN = {
    *("svg", "g", "a", "defs", "symbol", "use", "switch", "style", "image", "mpath", *_TEXTS, *ANIMATIONS),
    *("path", "rect", "circle", "ellipse", "line", "polyline", "polygon"),
    *("linearGradient", "radialGradient", "stop", "pattern", "clipPath", "mask", "marker", "filter"),
}
_REFERRING = {"use", "image", "feImage", "linearGradient", "radialGradient", "pattern", "filter", "textPath", "mpath"}
_REFERRING |= ANIMATIONS
_FILTER_STEP = re.compile(r"fe[A-Z][A-Za-z]+")
_NAMES_OF = {
    "{http://www.w3.org/1999/xlink}href": "href",
    "{http://www.w3.org/XML/1998/namespace}space": "xml:space",
}
_NOT_CSS = re.compile(r"id|class|d|points|result|in2?|font-family|(aria|data)-.*")
# What runs, what loads, and the names with a namespace that editors keep their own notes under.
_UNSAFE_NAME = re.compile(r"on.*|.*href|src.*|ping|.*[{:].*", re.IGNORECASE)
_AS_PNG = "or use a PNG export of it."


@dataclass
class Cleaned:
    root: Element  # Its tags have no namespace.
    had_script: bool = False
    had_loads: bool = False  # Of fonts or styles from other files.


def cleaned(file: BinaryIO) -> Cleaned:
    """Refuses an SVG that would lose a part of its picture."""
    file.seek(0)
    if len(source := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Refusal(f"The SVG is over the limit of {MAX_BYTES >> 20} MiB. Simplify it, {_AS_PNG}")
    try:
        # Expat reads no external entity, and bounds the growth of internal ones, which Illustrator uses.
        original = fromstring(source.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise Refusal(f"The SVG is not well-formed XML ({clean(str(error))}). Export it again, {_AS_PNG}") from None
    if _name(original) != "svg":
        raise Refusal("The file is XML, but no SVG. Use another.")
    if sum(1 for _ in original.iter()) > MAX_ELEMENTS:
        raise Refusal(f"The SVG is over the limit of {MAX_ELEMENTS:,} elements. Simplify it, {_AS_PNG}")
    result = Cleaned(Element("svg"), had_loads=b"<?xml-stylesheet" in source)
    try:
        _copy(original, result.root, result, depth=1)
    except RecursionError:
        raise Refusal(f"The SVG's CSS is nested too deeply. Simplify it, {_AS_PNG}") from None
    return result


def _name(element: Element) -> str:
    """An SVG that was copied out of a page has no namespace."""
    return element.tag.removeprefix(f"{{{NAMESPACE}}}")


def _copy(original: Element, copy: Element, result: Cleaned, depth: int, in_text: bool = False) -> None:
    if depth > MAX_DEPTH:
        raise Refusal(f"The SVG is over the limit of {MAX_DEPTH} levels of nesting. Ungroup it, {_AS_PNG}")
    _copy_attributes(original, copy, result)
    if copy.tag == "style":
        copy.text = _css("".join(original.itertext()).strip(), result)
        return
    if in_text := in_text or copy.tag in _TEXTS:
        copy.text = original.text
    for child in original:
        if _is_kept(child, copy, result):
            copy.append(Element(_name(child)))
            _copy(child, copy[-1], result, depth + 1, in_text)
        if in_text and child.tail and len(copy):
            copy[-1].tail = (copy[-1].tail or "") + child.tail
        elif in_text and child.tail:
            copy.text = (copy.text or "") + child.tail


def _is_kept(element: Element, parent: Element, result: Cleaned) -> bool:
    name = _name(element)
    # In a switch it has a stand-in: Illustrator keeps its own data that way.
    if name == "foreignObject" and parent.tag != "switch":
        raise Refusal(f"A part of the SVG is HTML (foreignObject), which cannot be made safe. Flatten it, {_AS_PNG}")
    if name == "flowRoot" and "".join(element.itertext()).strip():
        raise Refusal(f"The SVG has flowed text, which no browser shows. Convert its text to paths, {_AS_PNG}")
    sets_unsafe_value = name in ANIMATIONS and _UNSAFE_NAME.fullmatch(element.get("attributeName", "").strip())
    if sets_unsafe_value or (name.endswith("script") and (element.text or element.attrib)):
        result.had_script = True
        return False
    return name in _DRAWN or bool(_FILTER_STEP.fullmatch(name))


def _copy_attributes(original: Element, copy: Element, result: Cleaned) -> None:
    for written, value in original.items():
        name = _NAMES_OF.get(written, written)
        if name == "href":
            if copy.tag in _REFERRING and (address := _address(value.strip(), copy)):
                copy.set(name, address)
        elif name == "values":
            copy.set(name, ";".join(_keyframe(each, result) for each in value.split(";")))
        elif name == "xml:space" or not _UNSAFE_NAME.fullmatch(name):
            copy.set(name, value if _NOT_CSS.fullmatch(name) else _css(value, result))
        elif name.startswith("on"):
            result.had_script = True


def _css(text: str, result: Cleaned) -> str:
    text, had_loads = css.without_loads(text)
    result.had_loads |= had_loads
    return text


def _keyframe(text: str, result: Cleaned) -> str:
    """A browser splits an animation's values at every semicolon, even at one in a CSS string."""
    text = _css(text, result)
    return "none" if ";" in text else text  # Cleaning writes an escaped semicolon out.


def _address(address: str, element: Element) -> str:
    """A place in this file, or a picture that is written out in it."""
    # resvg would take any other address of an image for a file's name.
    if not address or (address.startswith("#") and element.tag != "image"):
        return address
    header, _, content = address.partition(",")
    if element.tag not in ("image", "feImage") or not re.fullmatch(r"data:.*;base64", header):
        raise Refusal(
            f"The SVG links to {clean(address, 60)}, which is not a part of it and would be missing. "
            f"Export it with its pictures embedded, {_AS_PNG}"
        )
    return _embedded_again(content, may_shrink=bool(element.get("width") and element.get("height")))


def _embedded_again(content: str, may_shrink: bool) -> str:
    """Only its pixels are kept, since an embedded photo can hold a location."""
    try:
        picture = Picture(io.BytesIO(base64.b64decode(unquote(content) + "==")))
        image = picture.decode(scale=min(1, _EMBEDDED_SIDE / max(picture.size)) if may_shrink else 1)
        if may_shrink:
            image.thumbnail((_EMBEDDED_SIDE, _EMBEDDED_SIDE))
        image.save(output := io.BytesIO(), "WEBP", lossless=picture.is_lossless, quality=90)
    except Refusal, ValueError:
        raise Refusal(f"A picture inside the SVG is no readable PNG or JPEG. Export it again, {_AS_PNG}") from None
    return "data:image/webp;base64," + base64.b64encode(output.getvalue()).decode()
