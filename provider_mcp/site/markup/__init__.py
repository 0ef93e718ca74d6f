"""The markup that shows an item. It is built as data, and `element.write` turns it into HTML or JSX."""

from provider_mcp.media.cut import Rendered, Role
from provider_mcp.site.markup import clip, icons, picture
from provider_mcp.site.markup.element import Element


def elements(url: str, rendered: Rendered, role: Role, alt: str, sizes: str | None) -> list[Element]:
    """`url` is the item's, percent-encoded and without an ending."""
    if rendered.of("video"):
        return [clip.video(url, rendered, role, alt)]
    if role == "icon":
        return icons.links(url, rendered)
    if icons.is_one_file(rendered, role):
        return [icons.image(url, rendered, role, alt)]
    if role == "social":
        return picture.share_image(url, rendered, alt)
    return [picture.picture(url, rendered, role, alt, sizes)]
