"""Which pictures the URLs of one page name, and the URLs of the files that stand for them."""

import posixpath
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from provider_mcp.media.plan import WIDTHS, Size
from provider_mcp.pages.adoption.plan import File, Need, Plan, Reason, Replacement
from provider_mcp.pages.page import Page
from provider_mcp.pages.urls import Urls
from provider_mcp.store.paths import Parts

WIDEST = WIDTHS["content"][-1]
_URL = re.compile(r"\s*((?:https?:)?//[\w.:-]+)?([^?#]*)", re.I)


class PictureUrl(NamedTuple):
    """A picture, and the URL that a page wrote for it."""

    parts: Parts
    size: Size
    url: str

    def url_of(self, file: File) -> str:
        """It starts where the old URL started, so it is right wherever the old one was."""
        match = _URL.match(self.url.replace("\\", "/"))
        assert match
        origin, old_path = match.groups("")
        step = posixpath.relpath(posixpath.join("/", *file.parts), posixpath.join("/", *self.parts[:-1]))
        path = posixpath.join(posixpath.dirname(unquote(old_path, errors="surrogateescape")), step)
        return origin + quote(posixpath.normpath(path), errors="surrogateescape")


class PagePictures:
    """It notes each picture that is asked for or left, so the same walk through a page first plans and later edits."""

    def __init__(self, plan: Plan, page: Page, urls: Urls) -> None:
        self.page, self.constraints = page, plan.constraints
        self._plan, self._urls = plan, urls
        self.needs: list[tuple[Parts, Need]] = []
        self.named: set[Parts] = set()
        self.left: dict[Parts, Reason] = {}

    def find(self, url: str | None) -> PictureUrl | None:
        """None unless the URL names a picture of the site that is no item's file."""
        if not url or url.startswith("data:"):
            return None
        named = {parts for base in self._bases if (parts := base.target(url)) and parts in self._plan.pictures}
        self.named |= named
        if len(named) > 1:
            self.left |= dict.fromkeys(named, Reason.AMBIGUOUS)
        if len(named) != 1:
            return None
        (parts,) = named
        return PictureUrl(parts, self._plan.pictures[parts].size, url)

    def leave(self, old: PictureUrl, reason: Reason) -> None:
        self.left.setdefault(old.parts, self._plan.pictures[old.parts].obstacle or reason)

    def replacement(self, old: PictureUrl, alt: str | None = None, needs_webp: bool = False) -> Replacement | None:
        """None while the picture is no item, or if it cannot become one."""
        if obstacle := self._plan.pictures[old.parts].obstacle:
            self.leave(old, obstacle)
            return None
        self.needs.append((old.parts, Need(alt, needs_webp)))
        replacement = self._plan.replacements.get(old.parts)
        # A page that was saved since the scan may need what the item lacks.
        return None if replacement and needs_webp and replacement.webp != replacement.widest else replacement

    def webp_url(self, old: PictureUrl, alt: str | None = None, may_shrink: bool = False) -> str | None:
        """The URL of one file that can stand wherever the old one did: a WebP of the same size, for every browser."""
        if old.size.width <= WIDEST or may_shrink:
            replacement = self.replacement(old, alt, needs_webp=True)
            return replacement and old.url_of(replacement.webp)
        self.leave(old, Reason.FULL_SIZE)
        return None

    def url_in_sheets(self, old: PictureUrl) -> str | None:
        """The URL of the file that style sheets now load in this picture's place, if they do."""
        replacement = self._plan.replacements.get(old.parts)
        if not replacement or old.parts not in self._plan.in_sheets:
            return None
        return old.url_of(replacement.widest)

    @cached_property
    def _bases(self) -> list[Urls]:
        """A piece that a script or PHP puts into a page has URLs that start from that page, in a folder above it."""
        page, layout = self.page, self._plan.layout
        if page.syntax == "css" or any(tag.name in ("html", "head", "body", "title") for tag in page.tags):
            return [self._urls]
        folders = (page.parts[:length] for length in range(len(layout.site), len(page.parts)))
        return [Urls(Page((*folder, "index.html"), b""), layout, self._plan.home) for folder in folders]
