"""Rewrites backgrounds, in style sheets and in `style` attributes.

A declaration is written twice. The first is for old browsers. The second names an AVIF in `image-set()`, at the
resolution that gives it the old picture's natural size, so that tiles, sprites and positions stay as they were.
"""

from collections.abc import Iterator

from provider_mcp.pages.adoption.constraints import is_scaled_tag, scales
from provider_mcp.pages.adoption.page_pictures import WIDEST, PagePictures, PictureUrl
from provider_mcp.pages.adoption.plan import Constraints, Reason
from provider_mcp.pages.adoption.selectors import selectors_of
from provider_mcp.pages.page import Edit
from provider_mcp.pages.reading.nodes import CODE, CssUrl, Declaration, Rule
from provider_mcp.store.paths import Parts

_PROPERTIES = "background", "background-image"
_WIDEST_UNSCALED = WIDEST * 4 // 3  # A wider one that shows at its natural size would look soft from our widest file.


class Backgrounds:
    def __init__(self, pictures: PagePictures) -> None:
        self._pictures = pictures
        self.urls: dict[Parts, str] = {}  # Of the file that a browser now loads for each picture.

    def edits(self, rule: Rule) -> Iterator[Edit]:
        with_urls = [each for each in rule.declarations if each.urls]
        last = {each.name: each for each in with_urls}
        for declaration in with_urls:
            # An earlier one of the same name is for old browsers.
            if declaration.name.startswith((*_PROPERTIES, "--")) and declaration is last[declaration.name]:
                yield from self._declaration(rule, declaration)

    def _declaration(self, rule: Rule, declaration: Declaration) -> Iterator[Edit]:
        pictures = self._pictures
        for_all: list[Edit] = []
        for_new: list[Edit] = []
        for url in declaration.urls:
            if not (old := pictures.find(url.url)):
                continue
            is_scaled = _is_scaled(pictures.constraints, rule)
            if obstacle := self._obstacle(declaration, url, old, is_scaled):
                pictures.leave(old, obstacle)
            elif self._must_be_plain(rule, declaration):
                if webp := pictures.webp_url(old, may_shrink=is_scaled):
                    self.urls[old.parts] = webp
                    for_all.append(Edit(url.span, f"url({webp})"))
            elif replacement := pictures.replacement(old):
                widest, fallback = replacement.widest, replacement.webp
                if is_scaled or fallback.width == old.size.width:
                    for_all.append(Edit(url.span, f"url({old.url_of(fallback)})"))
                self.urls[old.parts] = old.url_of(widest)
                quote = '"' if rule.tag and rule.tag.attributes["style"].quote == "'" else "'"
                kind = f" type({quote}image/avif{quote})" if widest != fallback else ""
                resolution = widest.width / old.size.width
                for_new.append(Edit(url.span, f"image-set(url({old.url_of(widest)}) {resolution:.7g}x{kind})"))
        if for_all or for_new:
            versions = [for_all, for_new] if for_new else [for_all]
            yield Edit(declaration.span, ";".join(self._edited(declaration, edits) for edits in versions))

    def _obstacle(self, declaration: Declaration, url: CssUrl, old: PictureUrl, is_scaled: bool) -> Reason | None:
        if self._pictures.page.parts in self._pictures.constraints.hashed_sheets:
            return Reason.INTEGRITY
        if url.function:
            return Reason.HAS_ALTERNATIVES
        if declaration.name.startswith("--") and not url.url.startswith(("/", "http")):
            return Reason.AMBIGUOUS  # Browsers resolve it from the sheet that uses the property.
        return Reason.FULL_SIZE if old.size.width > _WIDEST_UNSCALED and not is_scaled else None

    def _must_be_plain(self, rule: Rule, declaration: Declaration) -> bool:
        """Whether the declaration must stay a single one, with `url()`."""
        is_unquoted = bool(rule.tag and not rule.tag.attributes["style"].quote)
        has_code = CODE in declaration.value  # It would run twice.
        # An old browser cannot tell that it should drop such a second declaration.
        is_variable = declaration.name.startswith("--") or "var(" in declaration.value
        return is_unquoted or has_code or is_variable or self._pictures.constraints.parses_backgrounds

    def _edited(self, declaration: Declaration, edits: list[Edit]) -> str:
        text, start = self._pictures.page.written(declaration.span), declaration.span.start
        for span, new in reversed(edits):
            text = text[: span.start - start] + new + text[span.end - start :]
        return text


def _is_scaled(constraints: Constraints, rule: Rule) -> bool:
    if any(map(scales, rule.declarations)):
        return True
    if rule.tag:
        return is_scaled_tag(constraints, rule.tag)
    return bool(rule.preludes) and all(each.subject <= constraints.scaled_names for each in selectors_of(rule))
