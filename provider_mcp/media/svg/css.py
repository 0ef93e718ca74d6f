"""The CSS of an SVG: in its style sheets, its `style` attributes, and attributes such as `fill`."""

import re
from collections.abc import Iterator
from typing import Any

import tinycss2
from tinycss2.color4 import Color, parse_color

# None of these can load anything. A function that browsers gain later is refused until it is added here.
_HARMLESS_FUNCTION = re.compile(
    r"rgba?|hsla?|hwb|(ok)?l(ab|ch)|color|color-mix|light-dark|icc-color|device-cmyk|var|calc|min|max|clamp"
    r"|(matrix|translate|scale|rotate|skew)(x|y|z|3d)?|perspective|cubic-bezier|steps|linear"
    r"|blur|brightness|contrast|drop-shadow|grayscale|hue-rotate|invert|opacity|saturate|sepia"
    r"|(repeating-)?(linear|radial|conic)-gradient|circle|ellipse|inset|path|polygon|rect"
    r"|not|is|where|has|lang|nth-[a-z-]+|format|local"
)
_INSIDE_THE_FILE = re.compile(r"#|data:(font/[\w-]+|application/(x-)?font-[\w-]+|application/octet-stream)[;,]")
# resvg reads only the oldest ways to write a colour, and paints any other black.
_SRGB_COLOUR = re.compile(r"(?<![\w-])(?:rgba?|hsla?|hwb)\([^()]*\)", re.IGNORECASE)
_NEWER = r"(?<![\w-])(?:(?:ok)?l(?:ab|ch)|color|color-mix|light-dark)\("
_NEWER_COLOUR = re.compile(_NEWER, re.IGNORECASE)
# Figma follows each colour with its wide-gamut twin, and Inkscape may add one for print.
_WIDE_TWIN = re.compile(rf"(?<![\w-])(([\w-]+)\s*:[^;{{}}]{{1,99}});\s*\2\s*:\s*{_NEWER}[^()]*\)")
_PRINT_TWIN = re.compile(r" (?:icc-color|device-cmyk)\([^()]*\)")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_DEFINITION = re.compile(r"(?<![\w-])(--[\w-]+)\s*:([^;}]{1,200})")


def without_loads(css: str) -> tuple[str, bool]:
    """The CSS with `none` in place of all that could load something, and whether there was any."""
    found: list[Any] = []
    if "(" not in css and "@" not in css:
        return css, False
    tokens = _kept(tinycss2.parse_component_value_list(css, skip_comments=True), found)
    return tinycss2.serialize(tokens), bool(found)


def _kept(tokens: list[Any], found: list[Any]) -> list[Any]:
    kept, remaining = [], iter(tokens)
    for token in remaining:
        if token.type == "at-keyword" and token.lower_value == "import":
            found.append(token)
            _skip_statement(remaining)
        elif not _is_harmless(token):
            found.append(token)
            kept.append(tinycss2.ast.IdentToken(0, 0, "none"))
        else:
            if token.type == "function":
                token.arguments = _kept(token.arguments, found)
            elif token.type.endswith("block"):
                token.content = _kept(token.content, found)
            kept.append(token)
    return kept


def _skip_statement(tokens: Iterator[Any]) -> None:
    for token in tokens:
        if token == ";":
            return


def _is_harmless(token: Any) -> bool:
    if token.type == "url":
        return bool(_INSIDE_THE_FILE.match(token.value))
    if token.type != "function":
        return bool(token.type != "error")
    if token.lower_name != "url":
        return bool(_HARMLESS_FUNCTION.fullmatch(token.lower_name))
    address = [each for each in token.arguments if each.type != "whitespace"]
    return len(address) == 1 and address[0].type == "string" and bool(_INSIDE_THE_FILE.match(address[0].value))


def variables(css: str) -> dict[str, str]:
    """The first value of each. Later ones are mostly for a dark theme."""
    return dict(reversed(_DEFINITION.findall(css)))


def for_resvg(css: str, defined: dict[str, str]) -> str:
    """The same colours, in the older CSS that resvg reads."""
    css = _PRINT_TWIN.sub("", _WIDE_TWIN.sub(r"\1", css)).replace(":root", "svg")
    css = _VARIABLE.sub(lambda use: defined.get(use[1], use[2] or "").strip(), css)
    return _SRGB_COLOUR.sub(lambda colour: _as_hex(colour[0]), css)


def newer_colour(css: str) -> str | None:
    """The first notation, such as `oklch()`, that `for_resvg` has had to leave in."""
    return f"{found[0]})" if (found := _NEWER_COLOUR.search(css)) else None


def _as_hex(text: str) -> str:
    if not isinstance(colour := parse_color(text), Color):
        return text
    shares = *colour.to("srgb").coordinates, colour.alpha
    return "#" + bytes(round(255 * min(1, max(0, share or 0))) for share in shares).hex()
