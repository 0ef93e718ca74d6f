"""An item as the markup for one page."""

import posixpath
from urllib.parse import quote, urlsplit

from provider_mcp.items.item import file_of
from provider_mcp.items.version import Version
from provider_mcp.site import attribution, markup
from provider_mcp.site.markup.element import Element, Syntax, write
from provider_mcp.store.layout import Layout


def _url_of(layout: Layout, name: str, version: Version, page: str = "", site_url: str | None = None) -> str:
    """The start of the URLs of an item's files. `page` is a path from the site's root; `site_url` ends in a slash."""
    path, site_url = layout.in_site(file_of(layout, name, "")), site_url or layout.url
    if site_url and version.kind == "social":
        return site_url + quote(path)
    if layout.build is not None:  # A component may end up on any page.
        return urlsplit(site_url or "/").path + quote(path)
    folder, stem = posixpath.split(f"/{path}")
    return quote(f"{posixpath.relpath(folder, posixpath.dirname(f'/{page}'))}/{stem}").removeprefix("./")


def elements(layout: Layout, name: str, version: Version, page: str = "", site_url: str | None = None) -> list[Element]:
    url = _url_of(layout, name, version, page, site_url)
    return markup.elements(url, version.rendered, version.cut.role, version.alt, version.sizes)


def credit_markup(version: Version, syntax: Syntax = "html") -> str | None:
    return "; ".join(write(attribution.credit_nodes(origin), syntax) for origin in version.origins) or None
