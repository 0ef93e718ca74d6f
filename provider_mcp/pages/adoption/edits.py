"""The edits that make one page or style sheet load items in place of its old pictures."""

import re
from collections.abc import Iterator

from provider_mcp.pages.adoption.backgrounds import Backgrounds
from provider_mcp.pages.adoption.constraints import is_scaled_tag
from provider_mcp.pages.adoption.images import Images, is_image_preload
from provider_mcp.pages.adoption.inline_code import Changes
from provider_mcp.pages.adoption.page_pictures import PagePictures
from provider_mcp.pages.adoption.plan import Plan
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import Tag
from provider_mcp.pages.urls import Urls
from provider_mcp.pages.writing import set_attributes

# What lazy loaders and themes copy into a background.
_LAZY_BACKGROUND = re.compile(r"data-(?:(?:lazy-|set)?(?:bg|background)(?:-?(?:image|img|src))?|image-src)")
_IN_URL_FUNCTION = re.compile(r"""\s*url\(\s*["']?(.*?)["']?\s*\)\s*""")


def adoption_edits(plan: Plan, page: Page, urls: Urls) -> list[Edit]:
    return list(walk(PagePictures(plan, page, urls))) if plan.replacements and page.parts in plan.pages else []


def walk(pictures: PagePictures) -> Iterator[Edit]:
    page = pictures.page
    images, backgrounds = Images(pictures), Backgrounds(pictures)
    for rule in page.rules:
        if not (rule.tag and rule.tag.name == "img"):  # An image's own style may change below.
            yield from backgrounds.edits(rule)
    for tag in page.tags:
        yield from set_attributes(page, tag, images.changes(tag) if tag.name == "img" else _other_tag(pictures, tag))
    for tag in filter(is_image_preload, page.tags):
        if (old := pictures.find(tag.get("href"))) and (changes := images.preloads.get(old.parts)):
            yield from set_attributes(page, tag, _with_type(changes))
        elif old and (url := backgrounds.urls.get(old.parts) or pictures.url_in_sheets(old)):
            yield from set_attributes(page, tag, _with_type({"href": url}))


def _other_tag(pictures: PagePictures, tag: Tag) -> Changes:
    """A clip's poster, and backgrounds that a script will set."""
    changes: Changes = {}
    for name, attribute in tag.attributes.items():
        is_poster = (tag.name, name) == ("video", "poster")
        if attribute.value and (is_poster or _LAZY_BACKGROUND.fullmatch(name)):
            function = _IN_URL_FUNCTION.fullmatch(attribute.value)
            if old := pictures.find(function[1] if function else attribute.value):
                may_shrink = not is_poster and is_scaled_tag(pictures.constraints, tag)
                if url := pictures.webp_url(old, may_shrink=may_shrink):
                    changes[name] = attribute.value.replace(old.url, url)
    return changes


def _with_type(preload: Changes) -> Changes:
    """A browser that cannot show the format then skips the link."""
    return preload | {"type": f"image/{(preload['href'] or '').rpartition('.')[2]}"}
