"""Tells roughly which CSS selectors may match a tag. It reads only names, classes and ids, and errs towards yes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from provider_mcp.pages.reading.nodes import Rule, Tag

_COMPOUND_END = re.compile(r"[\s>+~]+")
_NOT_NAMES = re.compile(r"\([^()]*\)|\[[^\]]*\]|(?<!\\)::?[\w-]+")
_NAME = re.compile(r"[.#]?(?:[\w-]|\\.)+")
_MOST_DEPTH = 32

Names = frozenset[str]  # Of an element, or in a part of a selector, as in {"img", ".card", "#menu"}.


class Selector(NamedTuple):
    subject: Names  # Of the element that it styles.
    around: Names  # Of the elements that must be around it.


Selectors = dict[str, set[Selector]]  # By one name of the subject.


def ancestors(tag: Tag) -> Iterator[Tag]:
    """The nearest first."""
    for _ in range(_MOST_DEPTH):
        if not tag.parent:
            return
        yield (tag := tag.parent)


def selectors_of(rule: Rule) -> Iterator[Selector]:
    """States, such as `:hover`, are left out."""
    for selector in _NOT_NAMES.sub("", rule.preludes[-1]).split(","):
        *around, subject = _COMPOUND_END.split(selector.strip())
        yield Selector(_names_in(subject), _names_in(" ".join(around)))


def names_of(tag: Tag) -> Names:
    return frozenset(
        (tag.name, *(f".{name}" for name in tag.words("class")), *(f"#{name}" for name in tag.words("id")))
    )


def may_style(selectors: Selectors, tag: Tag, word: str) -> bool:
    """Whether a selector may match, or `word` is in the tag's own style or in a utility class such as object-cover."""
    if word in f"{tag.get('class')} {tag.get('style')}":
        return True
    names = names_of(tag)
    candidates = [each for name in names for each in selectors.get(name, ()) if each.subject <= names]
    around = {name for each in ancestors(tag) for name in names_of(each)} if candidates else set()
    return any(each.around <= around for each in candidates)


def _names_in(selector: str) -> Names:
    return frozenset(name.replace("\\", "") for name in _NAME.findall(selector))


def add_rule(selectors: Selectors, rule: Rule) -> None:
    for selector in selectors_of(rule):
        if selector.subject:
            selectors.setdefault(min(selector.subject), set()).add(selector)
