"""The markup of a logo, of a vector illustration and of a site's icons."""

from provider_mcp.media.cut import Rendered, Role
from provider_mcp.media.plan import fitted
from provider_mcp.site.markup.element import Element, Value
from provider_mcp.site.markup.picture import position_style

_LOGO_BOX = 240, 96  # In CSS pixels: a size that suits a header with no style at all.


def is_one_file(rendered: Rendered, role: Role) -> bool:
    return role == "logo" or rendered.files[0].ending == ".svg"


def image(url: str, rendered: Rendered, role: Role, alt: str) -> Element:
    """A logo is at the top of every page, so it is not lazy."""
    (file,) = rendered.files
    size = file.width, file.height
    width, height = fitted(size, _LOGO_BOX, enlarge=False) if role == "logo" else size
    more: dict[str, Value] = {} if role == "logo" else {"loading": "lazy", "style": position_style(rendered)}
    return Element("img", {"src": url + file.ending, "width": width, "height": height, "alt": alt, **more})


def links(url: str, rendered: Rendered) -> list[Element]:
    """A browser takes the icon nearest to the size that it needs, so a tab loads only the small file."""
    (favicon,), (touch, *large) = rendered.of("favicon"), rendered.of("main")
    kinds = [
        (favicon, "image/x-icon", "32x32"),
        *((file, "image/png", f"{file.width}x{file.height}") for file in large),
    ]
    icons = [
        Element("link", {"rel": "icon", "href": url + file.ending, "type": media_type, "sizes": sizes})
        for file, media_type, sizes in kinds
    ]
    return [*icons, Element("link", {"rel": "apple-touch-icon", "href": url + touch.ending})]
