"""Which of the URLs in a page's style sheets a browser fetches: those of the declarations that take effect."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from provider_mcp.site.reading import css
from provider_mcp.site.reading.document import Reference
from provider_mcp.site.reading.selectors import Selector, selectors

_BEARING = re.compile(
    r"url\(|image-set\(|var\(|@import|--|background|list-style|content|cursor|mask|font|unicode", re.I
)
_LONGHAND = re.compile(r"^-webkit-|(?<!border)-image$|-source$|(?<=font)-family$")
_NEVER = re.compile(r"@media\s+(only\s+)?print\s*$|-ms-high-contrast|\\0|@-moz-document|@[\w-]*keyframes|@page", re.I)
_OTHER_BROWSERS = re.compile(r"(?<![\w-])-(moz|ms|o)-|\\9")
_LATIN = re.compile(r"u\+0*[0-4]?[\da-f]?(-|\?\?)", re.I)


@dataclass(eq=False)
class Rule:
    """One declaration. `sheet` is the path of its file, or "" for the page's own."""

    sheet: str
    declaration: css.Declaration

    @cached_property
    def references(self) -> list[Reference]:
        return list(css.references_in(self.declaration))

    @cached_property
    def sets(self) -> str:
        """The same for a shorthand and for the longhand that holds its picture or font."""
        name = self.declaration.name
        return name if name.startswith("--") else _LONGHAND.sub("", name)

    @cached_property
    def conditions(self) -> set[str]:
        return {"".join(opening.lower().split()) for opening in self.declaration.within if opening.startswith("@")}

    @cached_property
    def selectors(self) -> list[Selector]:
        within = self.declaration.within
        if any(map(_NEVER.search, within)) or _OTHER_BROWSERS.search(self.declaration.value.partition("url(")[0]):
            return []
        return list(selectors(tuple(opening for opening in within if not opening.startswith("@"))))

    @cached_property
    def is_important(self) -> bool:
        return self.declaration.value.rstrip().lower().endswith("important")


def rules(sheet: str, text: str) -> list[Rule]:
    return [Rule(sheet, declaration) for declaration in css.declarations(text, _BEARING)]


class Cascade:
    """The rules of a page's sheets, in order. Pages with the same sheets can share one."""

    def __init__(self, ordered: Sequence[Rule]) -> None:
        self._place = {rule: place for place, rule in enumerate(ordered)}
        self._setting: dict[str, list[Rule]] = defaultdict(list)
        self._reading: dict[str, list[Rule]] = defaultdict(list)  # By custom property.
        self._blocks: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
        self._rivals: dict[tuple[Rule, Selector], str] = {}
        for rule in ordered:
            name, value, _, block = rule.declaration
            self._setting[rule.sets].append(rule)
            self._blocks[rule.sheet, block][name] = value.strip().lower()
            for variable in re.findall(r"var\(\s*(--[\w-]+)", value):
                self._reading[variable.lower()].append(rule)

    def takes_effect(self, rule: Rule, page: LexborHTMLParser) -> bool:
        if rule.sets == "@import":
            return True
        if rule.sets == "src":
            return self._font_is_used(rule, page)
        return any(self._wins(rule, selector, page) for selector in rule.selectors) and self._is_read(rule, page)

    def _is_read(self, rule: Rule, page: LexborHTMLParser) -> bool:
        """A custom property does nothing by itself."""
        return not rule.sets.startswith("--") or any(_matches(each, page) for each in self._reading[rule.sets])

    def _wins(self, rule: Rule, selector: Selector, page: LexborHTMLParser) -> bool:
        if selector.name not in page.raw_html or not (matched := page.css(selector.query)):
            return False
        if (rule, selector) not in self._rivals:
            self._rivals[rule, selector] = ",".join(dict.fromkeys(self._stronger(rule, selector)))
        rivals = self._rivals[rule, selector]
        lost = {node.mem_id for node in page.css(rivals)} if rivals else set()
        if not selector.part and not rule.is_important:
            lost.update(node.mem_id for node in matched if rule.sets in _set_by(node.attributes.get("style")))
        return any(node.mem_id not in lost for node in matched)

    def _stronger(self, rule: Rule, selector: Selector) -> Iterator[str]:
        """The selectors of what overrides `rule` whenever it applies."""
        strength = rule.is_important, selector.specificity, self._place[rule]
        for rival in self._setting[rule.sets]:
            for other in rival.selectors if rival.conditions <= rule.conditions else ():
                beats = (rival.is_important, other.specificity, self._place[rival]) > strength
                if beats and other.part == selector.part and other.states <= selector.states:
                    yield other.query

    def _font_is_used(self, source: Rule, page: LexborHTMLParser) -> bool:
        """Whether Latin text asks for its family, and no other face of it is nearer in weight and slant."""
        face = self._block(source)
        family = face.get("font-family", "").strip("\"'")
        siblings = [
            each
            for each in map(self._block, self._setting["src"])
            if each.get("font-family") == face.get("font-family")
        ]
        faces = [each for each in siblings if _LATIN.search(each.get("unicode-range", "u+0-"))]
        if not family or face["src"] != source.declaration.value.strip().lower():
            return False
        named = re.compile(rf"(?<![\w-]){re.escape(family)}[\"']?\s*(,|!|$)", re.I)
        for rule in self._place:
            asks = (rule.sets == "font" or rule.sets.startswith("--")) and named.search(rule.declaration.value)
            if asks and _matches(rule, page) and self._is_read(rule, page):
                wanted = self._block(rule)
                if face is min(reversed(faces), key=lambda each: _distance(each, wanted), default=None):
                    return True
        return False

    def _block(self, rule: Rule) -> dict[str, str]:
        return self._blocks[rule.sheet, rule.declaration.block]


def _matches(rule: Rule, page: LexborHTMLParser) -> bool:
    return any(each.name in page.raw_html and page.css_first(each.query) for each in rule.selectors)


def _set_by(style: str | None) -> set[str]:
    return {rule.sets for rule in rules("", style)} if style else set()


def _distance(face: dict[str, str], wanted: dict[str, str]) -> tuple[bool, int]:
    def weights(block: dict[str, str]) -> list[int]:
        written = block.get("font-weight", "").replace("bold", "700")
        return [int(number) for number in re.findall(r"\d{3}", written)] or [400]

    def is_slanted(block: dict[str, str]) -> bool:
        return block.get("font-style", "").startswith(("italic", "oblique"))

    has, asked = weights(face), weights(wanted)[0]
    return is_slanted(face) != is_slanted(wanted), max(0, min(has) - asked, asked - max(has))
