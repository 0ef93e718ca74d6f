"""An item as the markup for one page."""

import posixpath
from urllib.parse import quote

from provider_mcp.items.item import Item
from provider_mcp.site import attribution, markup
from provider_mcp.site.markup.element import write


def html(name: str, item: Item, page: str = "index.html", site_url: str | None = None) -> str:
    """`page` is a path from `site/`, and `site_url` ends in a slash."""
    path = f"/assets/{name}"
    if site_url and item.family == "social":
        url = site_url + quote(path[1:])
    else:
        url = quote(
            posixpath.relpath(posixpath.dirname(path), posixpath.dirname(f"/{page}")) + "/" + posixpath.basename(path)
        )
    return write(markup.elements(url.removeprefix("./"), item.rendered, item.cut.role, item.alt, item.sizes))


def credit_html(item: Item) -> str | None:
    return "; ".join(map(attribution.credit_html, item.origins)) or None
