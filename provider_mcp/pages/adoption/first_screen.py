"""Guesses from a page's markup which images must load at once. A wrong "at once" costs only a few bytes."""

import re
from collections.abc import Iterator

from provider_mcp.pages.adoption.selectors import ancestors
from provider_mcp.pages.page import Page
from provider_mcp.pages.reading.nodes import CODE, Tag

_SCREENFUL_OF_TEXT = 1000  # Characters.
_UNREAD = frozenset(("script", "style", "title", "option", "a", "li", "noscript", "button", "text"))
_NAVIGATION = re.compile(r"\bnav(?:bar)?\b|brand|logo", re.I)
_MOVING = re.compile(r"carousel|slide|swiper|slick|splide|glide|flickity|marquee|ticker|rotat", re.I)


def early_images(page: Page) -> Iterator[Tag]:
    """Those that come before a screenful of text, except for the navigation's."""
    characters = 0
    for tag in page.tags:
        if tag.name == "img" and not _is_in_navigation(tag):
            yield tag
        elif tag.name not in _UNREAD and not tag.children and tag.content:
            characters += len(" ".join(page.visible[slice(*tag.content)].replace(CODE, "").split()))
        if characters > _SCREENFUL_OF_TEXT:
            return


def is_in_carousel(tag: Tag) -> bool:
    """A slide that loaded only as it came into view would be blank for a moment."""
    return any(_MOVING.search(_label(each)) for each in (tag, *ancestors(tag)) if each.name not in ("body", "html"))


def _is_in_navigation(tag: Tag) -> bool:
    near = [each for each in ancestors(tag) if each.name not in ("body", "html")][:3]
    is_link = any(each.name in ("a", "nav") for each in near)
    return is_link and any(_NAVIGATION.search(_label(each)) for each in (tag, *near))


def _label(tag: Tag) -> str:
    return f"{tag.name} {tag.get('class') or ''} {tag.get('id') or ''}"
