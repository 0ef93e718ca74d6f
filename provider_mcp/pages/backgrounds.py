"""Items in CSS: in style sheets, <style> elements and `style` attributes."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import quote

from provider_mcp.pages import choosing
from provider_mcp.pages.page import Edit, Page
from provider_mcp.pages.reading.nodes import CODE, CssUrl, Declaration, Rule, Span
from provider_mcp.pages.uses import Finder
from provider_mcp.pages.writing import insert

_BACKGROUNDS = "background", "background-image"
_TWIN = re.compile(r"""image-set\(\s*url\([^()]*\.avif["']?\)\s*type\(["']image/avif["']\)\s*,\s*url\(""")
_URL_IN_A_STRING = re.compile(r"""url\((['"]?)([^'"()$\\`]+)\1\)""")


def background_edits(page: Page, finder: Finder) -> Iterator[Edit]:
    for url in _urls_in_jsx(page):
        yield from _url_edit(finder, url)
    for rule in page.rules:
        outdated = _outdated_twins(finder, rule)
        for declaration in rule.declarations:
            if removal := outdated.get(declaration.span):
                yield removal
                continue
            for url in declaration.urls:
                yield from _url_edit(finder, url, is_variable=declaration.name.startswith("--"))
            yield from _avif_twin(page, finder, rule, declaration)


def _outdated_twins(finder: Finder, rule: Rule) -> dict[Span, Edit]:
    """A background was given a new address, and the AVIF twin of its old picture would override it."""
    return {
        twin.span: Edit(Span(first.span.end, twin.span.end), "")
        for first, twin in pairwise(rule.declarations)
        if first.name == twin.name
        and _TWIN.search(twin.value)
        and CODE not in twin.value
        and any(finder.addressed(url.url) for url in first.urls)
    }


def _urls_in_jsx(page: Page) -> Iterator[CssUrl]:
    for tag in page.tags if page.syntax == "jsx" else ():
        if style := tag.attributes.get("style"):
            for found in _URL_IN_A_STRING.finditer(page.text, *style.value_span):
                yield CssUrl(Span(*found.span()), found[2], "")


def _url_edit(finder: Finder, url: CssUrl, is_variable: bool = False) -> Iterator[Edit]:
    """A browser resolves the URL in a variable from the sheet that uses it, so it must start at the root."""
    if item := finder.addressed(url.url):
        stem = finder.urls.from_root(item.stem) if is_variable else finder.stem(item)
        yield Edit(url.span, _css(stem + choosing.still(item).ending))
    elif (use := finder.use(url.url)) and not use.item.is_removed and (new := choosing.new_url(use)):
        yield Edit(url.span, _css(new))


def _avif_twin(page: Page, finder: Finder, rule: Rule, declaration: Declaration) -> Iterator[Edit]:
    """Repeats a background with an AVIF in it. A browser that cannot read the second declaration keeps the first."""
    quote_mark = {'"': "'", "'": '"'}.get(rule.tag.attributes["style"].quote) if rule.tag else '"'
    if declaration.name not in _BACKGROUNDS or not quote_mark or CODE in declaration.value:
        return
    pieces: list[str] = []
    position, has_avif = declaration.span.start, False
    for url in declaration.urls:
        if url.function or not (item := finder.addressed(url.url)):
            return
        stem = finder.stem(item)
        text = _css(stem + choosing.still(item).ending)
        if avif := choosing.background(item):
            text = f"image-set({_css(stem + avif.ending)} type({quote_mark}image/avif{quote_mark}),{text})"
            has_avif = True
        pieces += page.text[position : url.span.start], text
        position = url.span.end
    if has_avif:
        yield insert(declaration.span.end, ";" + "".join(pieces) + page.text[position : declaration.span.end])


def _css(url: str) -> str:
    """It needs no quotes, and no escape in an attribute or a string."""
    return f"url({quote(url, safe='/%:?#=+@,~')})"
