"""Whether a style rule applies to a page: its selector matches there, and no other rule may override it.

This is not the cascade. Where the order of sheets or layers would decide, the answer is "unsure".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from provider_mcp.site.reading import css
from provider_mcp.site.reading.document import Reference, Use
from provider_mcp.site.reading.html import is_hidden

_MAX_SELECTOR = 5000
_RELEVANT = re.compile(r"url\(|var\(|--|image|background|list-style|content|cursor|mask|font|anim|display|visib", re.I)
_LONGHAND = re.compile(r"^-webkit-|(?<!border)-image$|-source$|(?<=font)-family$")
_NEVER = re.compile(r"@media\s+(only\s+)?print\s*$|-ms-high-contrast|\\0|@-(moz|ms|o)-|@page", re.I)
_OTHER_BROWSERS = re.compile(r"(?<![\w-])-(moz|ms|o)-|\\9")
_STATES = r":(?:hover|active|focus[\w-]*|visited|target|checked|open|placeholder-shown|(?:in)?valid|fullscreen)\b"
_STATE = re.compile(rf":not\({_STATES}\)|(?<![\\:]){_STATES}", re.I)
_PSEUDO_ELEMENT = re.compile(r"(?<!\\):(?::(?!-(?:moz|ms|o)-)[\w-]++|(?:before|after|first-l(?:ine|etter))\b)", re.I)
_IDS_CLASSES_TAGS = "#", r"[.\[]|:+", r"(?:^|[\s>+~])\w"
_ANY, _NONE = ":is(*)", ":not(*)"


@dataclass(eq=False)
class Rule:
    """One declaration of a sheet."""

    sheet: Sheet
    place: int
    declaration: css.Declaration

    @cached_property
    def references(self) -> list[Reference]:
        return list(css.references_in(self.declaration))

    @cached_property
    def sets(self) -> str:
        """The property that it sets, by its shorthand: "background" for background-image too."""
        return _LONGHAND.sub("", self.declaration.name)

    @cached_property
    def selector(self) -> str:
        """Its selector, joined with those of the rules around it. Empty if no common browser applies it."""
        _, value, within, _ = self.declaration
        if any(map(_NEVER.search, within)) or _OTHER_BROWSERS.search(value.partition("url(")[0]):
            return ""
        selector = ""
        for inner in (opening for opening in within if not opening.startswith("@")):
            if selector and len(selector) * (inner.count("&") + 1) > _MAX_SELECTOR:
                return ""
            selector = (inner if "&" in inner else f"& {inner}").replace("&", f":is({selector})") if selector else inner
        return selector

    @cached_property
    def names(self) -> list[list[str]]:
        """For each selector of its list, classes and ids that a page needs for a match."""
        selectors = re.sub(r"\[[^\]]*+\]", "", self.selector).split(",")
        return [re.findall(r"[.#]([a-z_][\w-]*+)", each.partition("(")[0], re.A | re.I) for each in selectors]

    @cached_property
    def strengths(self) -> list[tuple[int, ...]]:
        """For each selector of its list, its importance and roughly its specificity."""
        is_important = self.declaration.value.rstrip().lower().endswith("important")
        selectors = self.selector.split(",")
        return [(is_important, *(len(re.findall(kind, each)) for kind in _IDS_CLASSES_TAGS)) for each in selectors]

    @cached_property
    def defines(self) -> str:
        """The font, animation or custom property that it belongs to, which does nothing until a rule names it."""
        name, _, _, block = self.declaration
        if name == "src":
            return self.sheet.families.get(block, "")
        animations = (opening.split()[-1] for opening in self.at_rules("keyframes"))
        return next(animations, name if name.startswith("--") else "")

    def at_rules(self, kind: str) -> tuple[str, ...]:
        return tuple(opening for opening in self.declaration.within if re.match(rf"@[\w-]*({kind})", opening, re.I))

    def may_override(self, other: Rule) -> bool:
        if self.at_rules("layer") != other.at_rules("layer"):
            return bool(other.at_rules("layer") or max(self.strengths)[0])
        may_be_later = self.sheet is not other.sheet or self.place > other.place
        return (max(self.strengths), may_be_later) > (min(other.strengths), False)


class Sheet:
    def __init__(self, text: str) -> None:
        self.rules = [Rule(self, place, each) for place, each in enumerate(css.declarations(text, _RELEVANT))]
        self.setting: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            self.setting[rule.sets].append(rule)
        fonts = (rule.declaration for rule in self.setting["font"])
        self.families = {each.block: each.value.strip().strip("\"'") for each in fonts}
        self.loading = [rule for rule in self.rules if rule.references]
        self.naming = cache(self._naming)

    def _naming(self, name: str) -> list[Rule]:
        whole = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", re.I)
        return [rule for rule in self.rules if whole.search(rule.declaration.value) and not rule.references]


class StyledPage:
    def __init__(self, tree: LexborHTMLParser, linked: Sequence[Sheet], linked_code: Callable[[], str]) -> None:
        self.own = Sheet("\n".join(node.text() for node in tree.css("style:not([media=print])")))
        self._tree, self._sheets, self._linked_code = tree, [*linked, self.own], linked_code

    def loads(self, rule: Rule, missing: Collection[Reference]) -> bool | None:
        """Whether the browser fetches a rule's URLs, or None if that is unsure."""
        if rule.defines:
            users = (user for sheet in self._sheets for user in sheet.naming(rule.defines))
            if not any(self._matches(user) for user in users):
                return False
        if rule.sets == "src":  # Only when every face of the family is missing is it sure that a missing one is used.
            faces = (each for each in self._setting("src") if each.defines == rule.defines)
            return all(each in missing for face in faces for each in face.references if each.use is Use.FILE) or None
        if rule.at_rules("keyframes"):
            return bool(rule.selector)
        if not (matched := self._matches(rule)):
            # A script may add the classes that it quotes.
            lacking = ({*names} - self._words for names in rule.names)
            return None if any(names and names <= self._quoted for names in lacking) else False
        media = set(rule.at_rules("media|container"))
        rivals = (each for each in self._setting(rule.sets) if media.issuperset(each.at_rules("media|container")))
        return not all(map(is_hidden, self._uncontested(rule, matched, rivals))) or None

    def hidden(self) -> Iterator[LexborNode]:
        """The elements that a rule hides on every screen, and that no rule or script may show."""
        # Scripts use visibility to reveal things as they scroll into view.
        properties = ["display"] if self._tree.css_first("script") else ["display", "visibility"]
        for rule in (rule for name in properties for rule in self._setting(name)):
            hides = re.match(r"\s*(none|hidden)", rule.declaration.value) and not rule.at_rules("media|container")
            if hides and (matched := self._matches(rule, _NONE, _NONE)):
                rivals = list(self._setting(rule.sets))
                can_open = any(f"{rule.selector}." in each.selector for each in rivals)  # As .modal with .modal.open.
                if not can_open and all(map(self._quoted.isdisjoint, rule.names)):
                    yield from self._uncontested(rule, matched, rivals)

    def _matches(self, rule: Rule, states: str = _ANY, pseudo_elements: str = _ANY) -> list[LexborNode]:
        if rule.selector and any(self._words.issuperset(names) for names in rule.names):
            with suppress(SelectolaxError):  # Browsers drop a rule whose selector they cannot read.
                return self._tree.css(_STATE.sub(states, _PSEUDO_ELEMENT.sub(pseudo_elements, rule.selector)))
        return []

    @cached_property
    def _words(self) -> set[str]:
        """The words in the page's classes and ids, which rule out most selectors quickly."""
        values = (node.attributes.get(name) or "" for name in ("class", "id") for node in self._tree.css(f"[{name}]"))
        return set(re.findall(r"[\w-]+", " ".join(values), re.A))

    @cached_property
    def _quoted(self) -> set[str]:
        code = " ".join(node.text() for node in self._tree.css("script")) + self._linked_code()
        return set(re.findall(r"""["'`]([\w-]+)(?=["'` ])""", code))

    def _setting(self, name: str) -> Iterator[Rule]:
        return (rule for sheet in self._sheets for rule in sheet.setting.get(name, ()))

    def _uncontested(self, rule: Rule, matched: list[LexborNode], rivals: Iterable[Rule]) -> list[LexborNode]:
        is_pseudo = bool(_PSEUDO_ELEMENT.search(rule.selector))
        contested = {
            node.mem_id
            for rival in rivals
            if rival.declaration.value != rule.declaration.value and rival.may_override(rule)
            if not is_pseudo or _PSEUDO_ELEMENT.search(rival.selector)
            for node in self._matches(rival, _NONE, _ANY if is_pseudo else _NONE)
        }
        inline = re.compile(rf"(?<![\w-]){re.escape(rule.sets)}(-image)?\s*:")
        contested |= {node.mem_id for node in matched if inline.search(node.attributes.get("style") or "")}
        return [node for node in matched if node.mem_id not in contested]
