"""The CSS of an SVG: in its style sheets, its `style` attributes, and attributes such as `fill`."""

import re
from collections.abc import Iterator
from typing import Any

import tinycss2

# None of these can load anything. A function that browsers gain later is refused until it is added here.
_HARMLESS_FUNCTION = re.compile(
    r"rgba?|hsla?|hwb|(ok)?l(ab|ch)|color|color-mix|light-dark|icc-color|device-cmyk|var|calc|min|max|clamp"
    r"|(matrix|translate|scale|rotate|skew)(x|y|z|3d)?|perspective|cubic-bezier|steps|linear"
    r"|blur|brightness|contrast|drop-shadow|grayscale|hue-rotate|invert|opacity|saturate|sepia"
    r"|(repeating-)?(linear|radial|conic)-gradient|circle|ellipse|inset|path|polygon|rect"
    r"|not|is|where|has|lang|nth-[a-z-]+|format|local"
)
_INSIDE_THE_FILE = re.compile(r"#|data:(font/[\w-]+|application/(x-)?font-[\w-]+|application/octet-stream)[;,]")
# Figma follows each colour with its wide-gamut twin. resvg cannot read that, and would paint black.
_WIDE_COLOUR = re.compile(r"(?<![\w-])[\w-]+\s*:\s*color\([^()]*\)\s*;?")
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
    return _VARIABLE.sub(lambda use: defined.get(use[1], use[2] or "").strip(), _WIDE_COLOUR.sub("", css))
