"""Which item a URL in a page means: by a `media:` address, or by naming one of its files."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from provider_mcp.pages.catalog import Catalog, KnownItem, Shape
from provider_mcp.pages.files import stat_of
from provider_mcp.pages.page import Page
from provider_mcp.pages.urls import Urls
from provider_mcp.site.addresses import SRCSET_CANDIDATE, Address, outward, resolve
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project

SCHEME = "media:"
_URL = re.compile(r"([^?#]*)(.*)", re.S)


class FileUse(NamedTuple):
    item: KnownItem
    ending: str
    stem: str  # The URL that the page should have for the item, without an ending.
    query: str  # With any fragment.
    is_misplaced: bool  # The URL was written for another page or another address of the site.


def candidates(srcset: str) -> list[tuple[str, str]]:
    """Each URL with its descriptor, such as 828w."""
    return [(url.rstrip(","), descriptor.strip()) for url, descriptor in SRCSET_CANDIDATE.findall(srcset)]


class Finder:
    """Finds items in the URLs of one page."""

    def __init__(self, project: Project, catalog: Catalog, page: Page, home: str | None) -> None:
        self._project, self._catalog, self._page = project, catalog, page
        self.urls = Urls(page, project.layout, home)

    def addressed(self, url: str | None, shapes: Sequence[Shape] = ()) -> KnownItem | None:
        url = (url or "").strip()
        return self._catalog.named(unquote(url.removeprefix(SCHEME)), shapes) if url.startswith(SCHEME) else None

    def stem(self, item: KnownItem, is_shared: bool = False) -> str:
        """`is_shared` is for a URL that other sites read, which must be absolute."""
        return (self.urls.absolute if is_shared else self.urls.to)(item.stem)

    def use(self, url: str | None, is_shared: bool = False) -> FileUse | None:
        found = _URL.fullmatch((url or "").strip())
        assert found
        path, query = found.groups()
        parts = self.urls.target(path)
        is_exact = parts in self._catalog.owners
        if not is_exact:
            parts = self._meant(path, is_shared)
        if not parts:
            return None
        has_moved = parts in self._catalog.moved
        item = self._catalog.owners[self._catalog.moved.get(parts, parts)]
        ending = parts[-1].removeprefix(item.stem[-1])
        if has_moved or self._is_misplaced(path, is_exact, is_shared):
            return FileUse(item, ending, self.stem(item, is_shared), query, True)
        return FileUse(item, ending, quote(path.removesuffix(ending), safe="/%:@+=~"), query, False)

    def _meant(self, path: str, is_shared: bool) -> Parts | None:
        """The item's file that a URL ends with, if it names no other file, as `../assets/a.webp` in a top page."""
        if outward(path) and not is_shared:
            return None
        names = unquote(path).split("/")
        site = self._project.layout.site
        tails = ((start, (*site, *names[start:])) for start in range(max(0, len(names) - 20), len(names)))
        owners, moved = self._catalog.owners, self._catalog.moved
        start, parts = next(((start, tail) for start, tail in tails if tail in owners or tail in moved), (0, None))
        starts_at_a_root = path.startswith("/") or outward(path)
        if not parts or not (starts_at_a_root or {*names[:start]} <= {".", ".."}):
            return None
        # A builder also takes a path from the component's own folder, or from the project's.
        imported = resolve(path, Address("", "/" + "/".join(self._page.parts)))
        others = self.urls.target(path), imported and tuple(imported.path.split("/")[1:])
        names_another = any(other and other not in owners and stat_of(self._project, other) for other in others)
        return None if names_another else parts

    def is_lost(self, url: str) -> bool:
        """Whether it leads into the assets folder, to no file. The URLs of a forgotten item do."""
        parts, assets = self.urls.target(url), self._project.layout.assets
        return bool(parts and parts[: len(assets)] == assets and not stat_of(self._project, parts))

    def _is_misplaced(self, path: str, is_exact: bool, is_shared: bool) -> bool:
        if is_shared and self.urls.home:
            return not (is_exact and outward(path))
        if path.startswith("/") or outward(path):
            return not is_exact and bool(self.urls.home)
        if self._project.layout.build is not None and self._page.extension not in (".html", ".htm", ".css"):
            return True  # A component is shown at many addresses.
        return not is_exact and self.urls.has_one_address
