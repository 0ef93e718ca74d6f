"""Which pictures the URLs of one page name, and the URLs of the files that stand for them."""

import posixpath
import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from provider_mcp.media.plan import WIDTHS, Size
from provider_mcp.pages.adoption.plan import File, Plan, Reason, Replacement, Wanted
from provider_mcp.pages.page import Page
from provider_mcp.pages.urls import Urls
from provider_mcp.store.paths import Parts

WIDEST = WIDTHS["content"][-1]
_URL = re.compile(r"\s*((?:https?:)?//[\w.:-]+)?([^?#]*)", re.I)


class Found(NamedTuple):
    """A picture, and the URL that a page wrote for it."""

    parts: Parts
    size: Size
    url: str

    def url_of(self, file: File) -> str:
        """It starts where the old URL started, so it is right wherever the old one was."""
        old = _URL.match(self.url.replace("\\", "/"))
        assert old
        step = posixpath.relpath(posixpath.join("/", *file.parts), posixpath.join("/", *self.parts[:-1]))
        path = posixpath.join(posixpath.dirname(unquote(old[2], errors="surrogateescape")), step)
        return (old[1] or "") + quote(posixpath.normpath(path), errors="surrogateescape")


class Finder:
    """Also notes what the page wants and leaves, so that one walk through a page serves to plan and to edit."""

    def __init__(self, plan: Plan, page: Page, urls: Urls) -> None:
        self.page, self.habits = page, plan.habits
        self._plan, self._urls = plan, urls
        self.wanted: list[tuple[Parts, Wanted]] = []
        self.named: set[Parts] = set()
        self.left: dict[Parts, Reason] = {}

    def find(self, url: str | None) -> Found | None:
        """None unless the URL names a picture of the site that is no item's file."""
        if not url or url.startswith("data:"):
            return None
        named = {parts for base in self._bases if (parts := base.target(url)) and parts in self._plan.pictures}
        self.named |= named
        if len(named) > 1:
            self.left |= dict.fromkeys(named, Reason.AMBIGUOUS)
        return next((Found(each, self._plan.pictures[each].size, url) for each in named if len(named) == 1), None)

    def leave(self, found: Found, reason: Reason) -> None:
        self.left.setdefault(found.parts, self._plan.pictures[found.parts].obstacle or reason)

    def take(self, found: Found, alt: str | None = None, needs_webp: bool = False) -> Replacement | None:
        """None while the picture is no item, or if it cannot become one."""
        if obstacle := self._plan.pictures[found.parts].obstacle:
            self.leave(found, obstacle)
            return None
        self.wanted.append((found.parts, Wanted(alt, needs_webp)))
        replacement = self._plan.replacements.get(found.parts)
        # A page that was saved since the survey may need what the item lacks.
        return None if replacement and needs_webp and replacement.webp != replacement.widest else replacement

    def take_webp(self, found: Found, alt: str | None = None, may_shrink: bool = False) -> str | None:
        """The URL of one file that can stand wherever the old one did: a WebP of the same size, for every browser."""
        if found.size.width <= WIDEST or may_shrink:
            replacement = self.take(found, alt, needs_webp=True)
            return replacement and found.url_of(replacement.webp)
        self.leave(found, Reason.FULL_SIZE)
        return None

    def url_in_sheets(self, found: Found) -> str | None:
        """The URL of the file that style sheets now load in this picture's place, if they do."""
        replacement = self._plan.replacements.get(found.parts)
        if not replacement or found.parts not in self._plan.in_sheets:
            return None
        return found.url_of(replacement.widest)

    @cached_property
    def _bases(self) -> list[Urls]:
        """A piece that a script or PHP puts into a page has URLs that start from that page, in a folder above it."""
        page, layout = self.page, self._plan.layout
        if page.syntax == "css" or any(tag.name in ("html", "head", "body", "title") for tag in page.tags):
            return [self._urls]
        folders = (page.parts[:length] for length in range(len(layout.site), len(page.parts)))
        return [Urls(Page((*folder, "index.html"), b""), layout, self._plan.home) for folder in folders]
