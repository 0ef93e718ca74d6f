"""The URLs of one page: which file of the project a URL names, and which URL a file needs."""

import posixpath
import re
from urllib.parse import quote

from provider_mcp.pages.page import Page
from provider_mcp.site.addresses import Address, outward, resolve
from provider_mcp.store.layout import Layout
from provider_mcp.store.paths import Parts

_PAGE_START = re.compile(r"<(?:!doctype|html|head|body|title)[\s>]", re.I)
_PAGE_END = re.compile(r"</(?:html|body)", re.I)
_BASE = re.compile(r"<base\s", re.I)


class Urls:
    def __init__(self, page: Page, layout: Layout, home: str | None) -> None:
        """`home` is the site's public address, and ends in a slash."""
        self._layout, self.home = layout, home
        self._root = outward(home or "") or Address("", "/")
        if page.syntax == "vue":  # Vue's compiler looks a URL up in the site's folder, and adds the base path itself.
            self._root = self._root._replace(path="/")
        self._base = self._root._replace(path=self._root.path + layout.in_site(page.parts))
        self.has_one_address = layout.build is None and _has_one_address(page)
        tags = page.tags if _BASE.search(page.text) else ()
        if base := next((tag for tag in tags if tag.name == "base" and "href" in tag.attributes), None):
            self._base = resolve(base.get("href") or "", self._base) or self._base
            self.has_one_address = False

    def target(self, url: str) -> Parts | None:
        """The path in the project, whether or not a file is there. None for a URL outside the site."""
        address = resolve(url, self._base)
        if not address or address.site != self._root.site or not address.path.startswith(self._root.path):
            return None
        return (*self._layout.site, *address.path.removeprefix(self._root.path).split("/"))

    def to(self, parts: Parts) -> str:
        """Percent-encoded. It starts at the site's root unless the page is sure to be shown at its own path."""
        if not self.has_one_address:
            return self.from_root(parts)
        path = self._root.path + self._layout.in_site(parts)
        folder = posixpath.relpath(posixpath.dirname(path), posixpath.dirname(self._base.path))
        return quote(f"{folder}/{parts[-1]}".removeprefix("./"), errors="surrogateescape")

    def from_root(self, parts: Parts) -> str:
        return quote(self._root.path + self._layout.in_site(parts), errors="surrogateescape")

    def absolute(self, parts: Parts) -> str:
        """As `to` if the site's address is not known."""
        return self.home + quote(self._layout.in_site(parts)) if self.home else self.to(parts)


def _has_one_address(page: Page) -> bool:
    """False for an error page, and for a piece that other pages include."""
    name = page.parts[-1].rpartition(".")[0].lower()
    if page.syntax == "css" or name == "index":
        return True
    is_whole = _PAGE_START.search(page.text) and (page.extension.startswith(".htm") or _PAGE_END.search(page.text))
    return bool(is_whole) and name != "404"
