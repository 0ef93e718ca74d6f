"""Brings a tag's attributes up to date. A value that these tools wrote follows the item, and the author's stays."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Span, Tag
from provider_mcp.pages.uses import candidates
from provider_mcp.pages.writing import as_text, set_attributes
from provider_mcp.site.markup.element import Value

Attributes = Mapping[str, Value]
Style = Mapping[str, str]
URLS = "src", "srcset", "poster"
WORDS = "alt", "aria-label"
_SIZE = "width", "height"
_OBJECT = re.compile(r"\s*\{(.*)\}\s*", re.S)


def is_written(tag: Tag, name: str, earlier: Sequence[Attributes]) -> bool:
    """Whether the tag has an attribute, or lacks it, just as some earlier markup did."""
    is_code = name in tag.attributes and tag.get(name) is None
    return not is_code and any(as_text(old.get(name)) == tag.get(name) for old in earlier)


def merged(
    page: Page,
    tag: Tag,
    new: Attributes,
    earlier: Sequence[Attributes],
    alts: Collection[str],
    has_old_shape: bool = False,
) -> list[Edit]:
    """`earlier` holds what may have been written into this tag, and `alts` every alt that the item has had.

    `has_old_shape` says that the tag's size is that of another picture, though `earlier` does not show it.
    """

    def is_ours(name: str) -> bool:
        return is_written(tag, name, earlier) or (name in WORDS and tag.get(name) in alts)

    names = dict.fromkeys(name for attributes in (new, *earlier) for name in attributes)
    values = {name: new.get(name) for name in names if name not in (*URLS, "style") and is_ours(name)}
    for name in URLS:
        is_filled = name in tag.attributes and (name != "poster" or any(old.get(name) for old in earlier))
        is_wanted = is_filled or name == "src" or is_ours(name)
        if is_wanted and candidates(tag.get(name) or "") != candidates(as_text(new.get(name)) or ""):
            values[name] = new.get(name)
    if not all(map(is_ours, _SIZE)):
        values = {name: value for name, value in values.items() if name not in _SIZE}
        if shape := _shape(new):
            sizes = [{name: tag.get(name) for name in _SIZE}] if has_old_shape else earlier
            values |= in_proportion(tag, shape, filter(None, map(_shape, sizes)), may_add={} in earlier)
    order = [*names, *URLS]
    in_order = dict(sorted(values.items(), key=lambda pair: order.index(pair[0])))
    return set_attributes(page, tag, in_order) + _style(page, tag, _style_of(new), [*map(_style_of, earlier)])


def in_proportion(tag: Tag, shape: float, earlier: Iterable[float], may_add: bool = False) -> dict[str, Value]:
    """Keeps a size that the author chose from distorting the picture. A shape is a height divided by a width."""
    width, height = (_pixels(tag.get(name)) for name in _SIZE)
    if width and height:

        def fits(each: float) -> bool:
            return abs(height - width * each) <= max(1, each)

        return {"height": max(1, round(width * shape))} if not fits(shape) and any(map(fits, earlier)) else {}
    if may_add and width and "height" not in tag.attributes:
        return {"height": max(1, round(width * shape))}
    if may_add and height and "width" not in tag.attributes:
        return {"width": max(1, round(height / shape))}
    return {}


def _pixels(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 7 else None


def _shape(attributes: Attributes) -> float | None:
    width, height = (_pixels(as_text(attributes.get(name))) for name in _SIZE)
    return height / width if width and height else None


def _style_of(attributes: Attributes) -> Style:
    style = attributes.get("style")
    return style if isinstance(style, Mapping) else {}


def _style(page: Page, tag: Tag, new: Style, earlier: Sequence[Style]) -> list[Edit]:
    """The same rule, for each property of `style`. The author's properties keep their spelling."""
    style = tag.attributes.get("style")
    if style and page.syntax == "jsx" and (literal := _OBJECT.fullmatch(page.text, *style.value_span)):
        span = Span(*literal.span(1))
        old, text = literal[1], _restyled(literal[1], ",", _in_jsx(new), [*map(_in_jsx, earlier)])
    elif style and style.value is None:
        return []
    elif style and style.quote:
        span = style.value_span
        old, text = page.written(span), _restyled(page.written(span), ";", new, earlier)
    else:
        old = tag.get("style") or ""
        text = _restyled(old, ";", new, earlier)
        properties = {name: value for name, _, value in (piece.partition(":") for piece in text.split(";")) if value}
        return set_attributes(page, tag, {"style": properties}) if text != old else []
    if text == old:
        return []
    return [Edit(span, text)] if text.strip() else set_attributes(page, tag, {"style": None})


def _restyled(text: str, separator: str, new: Style, earlier: Sequence[Style]) -> str:
    pieces = text.split(separator) if text else []
    for name in dict.fromkeys(name for each in (new, *earlier) for name in each):
        index = next((index for index, piece in enumerate(pieces) if piece.partition(":")[0].strip() == name), None)
        value = None if index is None else pieces[index].partition(":")[2].strip().replace("'", '"')
        if value != new.get(name) and any(each.get(name) == value for each in earlier):
            if index is None:  # It goes first, so that the author's shorthand properties win.
                index = 0
            else:
                del pieces[index]
            pieces[index:index] = [f"{name}:{new[name]}"] if name in new else []
    return separator.join(pieces)


def _in_jsx(style: Style) -> Style:
    return {re.sub(r"-(\w)", lambda found: found[1].upper(), name): f'"{value}"' for name, value in style.items()}
