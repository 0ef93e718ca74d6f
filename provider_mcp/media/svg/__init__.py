"""An SVG from outside: made safe, cropped, written out or drawn. Drawing it reads no file and no address."""

import io
import os
import re
from copy import deepcopy
from functools import partial
from tempfile import NamedTemporaryFile
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement, tostring

import resvg_py
from PIL import Image, ImageFont

from provider_mcp.core.errors import Refusal
from provider_mcp.media.plan import Edges, Size, fitted
from provider_mcp.media.svg import css
from provider_mcp.media.svg.cleaning import ANIMATIONS, NAMESPACE, cleaned

_PIXELS_IN = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96, "em": 16}
_NUMBER = r"[+-]?(?:\d{1,12}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?"
_FRAMING = "viewBox", "preserveAspectRatio"


class Svg:
    def __init__(self, file: BinaryIO, rotate: int | None = None, crop: Edges | None = None) -> None:
        found = cleaned(file)
        self._root = root = found.root
        self._had_script, self._had_loads = found.had_script, found.had_loads
        self._sheets = "".join(sheet.text or "" for sheet in root.iter("style"))
        self.has_text = any("".join(text.itertext()).strip() for text in root.iter("text"))
        self.moves = "@keyframes" in self._sheets or any(each.tag in ANIMATIONS for each in root.iter())
        self._width, self._height = _size_of(root)
        if not _view_box(root):  # Without one it would not scale.
            root.set("viewBox", f"0 0 {self._width:g} {self._height:g}")
        root.attrib |= {"xmlns": NAMESPACE, "width": f"{self._width:g}", "height": f"{self._height:g}"}
        if rotate:
            self._rotate(rotate)
        if crop:
            self.crop(crop)

    @property
    def size(self) -> Size:
        return Size(max(1, round(self._width)), max(1, round(self._height)))

    def fitted(self, box: Size) -> Size:
        """The largest size of its shape inside `box`."""
        return fitted((self._width, self._height), box)

    @property
    def notes(self) -> list[str]:
        """How it may differ from what its designer saw."""
        notes = {
            "Its scripts were taken out.": self._had_script,
            "Its links to outside fonts or styles were taken out.": self._had_loads,
            "It has live text, whose font a visitor may lack. Ask for one with its text as outlines.": self.has_text,
        }
        return [note for note, applies in notes.items() if applies]

    def _rotate(self, clockwise: int) -> None:
        width, height = self._width, self._height
        left, top = {90: (-height, 0), 180: (-width, -height), 270: (0, -width)}[clockwise]
        shape = (width, height) if clockwise == 180 else (height, width)
        self._reframe(left, top, *shape, {"transform": f"rotate({clockwise})"})

    def crop(self, part: Edges) -> None:
        left, top, right, bottom = part
        width, height = self._width, self._height
        self._reframe(left * width, top * height, (right - left) * width, (bottom - top) * height, {})

    def _reframe(self, left: float, top: float, width: float, height: float, group: dict[str, str]) -> None:
        """The drawing moves into an inner <svg> of its old size, so that its percentages keep their meaning."""
        root = self._root
        inner = Element("svg", {name: root.attrib.pop(name) for name in _FRAMING if name in root.attrib})
        inner.attrib |= {"width": root.attrib["width"], "height": root.attrib["height"]}
        inner[:], root[:] = root[:], []
        SubElement(root, "g", group).append(inner)
        root.set("viewBox", f"{left:g} {top:g} {width:g} {height:g}")
        root.attrib |= {"width": f"{width:g}", "height": f"{height:g}"}
        self._width, self._height = width, height

    def written(self, xmp: bytes = b"") -> bytes:
        text: bytes = tostring(self._root, "utf-8", short_empty_elements=True).replace(b" />", b"/>")
        return text.removesuffix(b"</svg>") + b"<metadata>%b</metadata></svg>" % xmp if xmp else text

    def draw(self, box: Size) -> Image.Image:
        """As RGBA pixels that fit `box`. Live text gets a stand-in font, which is good for a preview only."""
        root, size = self._for_resvg(), self.fitted(box)
        root.attrib |= {"width": str(size.width), "height": str(size.height)}
        try:
            png = _png(tostring(root, "unicode"), self.has_text)
        except ValueError:
            raise Refusal("The SVG cannot be drawn: it is too complex or damaged. Use a PNG export of it.") from None
        return Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA")

    def undrawable_colour(self) -> str | None:
        """A notation, such as `oklch()`, that `draw` would paint black."""
        return css.newer_colour(tostring(self._for_resvg(), "unicode"))

    def _for_resvg(self) -> Element:
        root = deepcopy(self._root)
        defined = css.variables(self._sheets + ";".join(each.get("style", "") for each in root.iter()))
        for each in root.iter():
            each.attrib = {name: css.for_resvg(value, defined) for name, value in each.items()}
            if each.tag == "style":
                each.text = css.for_resvg(each.text or "", defined)
        _drop_false_references(root)
        return root


def _drop_false_references(root: Element) -> None:
    """A browser takes the first element of an id, and ignores a clip or mask that is none. resvg does neither."""
    tags: dict[str, str] = {}
    for each in root.iterfind(".//*[@id]"):
        if (reference := f"url(#{each.attrib['id']})") in tags:
            del each.attrib["id"]
        tags.setdefault(reference, each.tag)
    for attribute, tag in ("clip-path", "clipPath"), ("mask", "mask"):
        for each in root.iterfind(f".//*[@{attribute}]"):
            if tags.get(each.attrib[attribute], tag) != tag:
                del each.attrib[attribute]


def _png(svg: str, has_text: bool) -> bytes:
    # resvg takes a `#name` that no element has for a file's name. Below the null device there is no such file.
    draw = partial(resvg_py.svg_to_bytes, svg, dpi=96, skip_system_fonts=True, resources_dir=os.devnull)
    if not has_text:
        return draw()
    font = ImageFont.load_default(16)
    assert isinstance(font, ImageFont.FreeTypeFont)
    with NamedTemporaryFile() as file:
        file.write(font.font_bytes)
        file.flush()
        return draw(font_files=[file.name], font_family=font.getname()[0], serif_family=font.getname()[0])


def _size_of(root: Element) -> tuple[float, float]:
    """In CSS pixels. A side that is not given follows from the view box."""
    width, height = _pixels(root.get("width", "")), _pixels(root.get("height", ""))
    if width and height:
        return width, height
    if not (box := _view_box(root)):
        raise Refusal("The SVG has no size. Give its <svg> a viewBox, or export it again.")
    scale = width / box[0] or height / box[1] or 1
    return box[0] * scale, box[1] * scale


def _pixels(length: str) -> float:
    """0 for a percentage, or for no length."""
    found = re.fullmatch(rf"({_NUMBER})([a-z]*)", length.strip().lower())
    return max(0, float(found[1]) * _PIXELS_IN.get(found[2], 0)) if found else 0


def _view_box(root: Element) -> tuple[float, float] | None:
    numbers = [float(number) for number in re.findall(_NUMBER, root.get("viewBox", ""))]
    return (numbers[2], numbers[3]) if len(numbers) == 4 and min(numbers[2:]) > 0 else None
