"""Reads what a site's scripts, styles and headers do with pictures. Nothing is run, so these are signs, not proof."""

import re
from collections.abc import Iterator

from provider_mcp.pages.adoption.first_screen import ancestors
from provider_mcp.pages.adoption.plan import Habits, Names, Selector, Selectors
from provider_mcp.pages.page import Page
from provider_mcp.pages.reading.nodes import Declaration, Rule, Tag
from provider_mcp.pages.urls import Urls

_WAITS_FOR_IMAGES = re.compile(r"document\.images\b|(?:img|image)\w{0,9}\.complete\b|imagesLoaded", re.I)
_PARSES_BACKGROUNDS = re.compile(r"""(?:replace|split)\(\s*["'/]\^?url\\?\(|slice\(\s*[45]\s*,\s*-[12]\s*\)""")
_SETS_SRC = re.compile(r"""\.src\s{0,9}=[^=]|["']src["']\s{0,9},""")
_LOOKED_UP_ID = re.compile(r"""(?:getElementById\(\s*["'`]|["'`]#)([\w-]+)""")
_SCRIPT_URL_TEST = re.compile(
    r"""src["')]{0,2}\s{0,9}(?:\.(?:replace|split|includes|endsWith|indexOf|match)\(|[!=]==?)\s*["'`/]\\?([\w.-][\w./-]+)"""
)
_SELECTOR_URL_TEST = re.compile(r"""\[\s*(?:data-)?src\s*[*$^]?=\s*\\?["']?([\w./-]+)""")
_DIRECTIVE = re.compile(r"""\b(default|script|style)-src(?:-attr)?\s([^;"\n]*)""")
_COMPOUND_END = re.compile(r"[\s>+~]+")
_NOT_NAMES = re.compile(r"\([^()]*\)|\[[^\]]*\]|(?<!\\)::?[\w-]+")
_NAME = re.compile(r"[.#]?(?:[\w-]|\\.)+")
_SCALED = re.compile(r"cover|contain|\d(?:%|px|r?em|v[wh])")


def note_script(habits: Habits, script: str) -> None:
    habits.waits_for_images |= bool(_WAITS_FOR_IMAGES.search(script))
    habits.parses_backgrounds |= bool(_PARSES_BACKGROUNDS.search(script))
    if _SETS_SRC.search(script):
        habits.swapped_ids.update(_LOOKED_UP_ID.findall(script))
    tests = (*_SCRIPT_URL_TEST.findall(script), *_SELECTOR_URL_TEST.findall(script))
    habits.url_tests.update(test for test in tests if len(test) > 2 and not test.startswith("http"))


def note_policy(habits: Habits, headers: str) -> None:
    """A Content Security Policy may keep event handlers and `style` attributes from working."""
    allowed = {
        kind: "'unsafe-inline'" in sources and not re.search("'(nonce|sha|strict-dynamic)", sources)
        for kind, sources in _DIRECTIVE.findall(headers)
    }
    default = allowed.get("default", True)
    habits.forbids_inline_code |= not (allowed.get("script", default) and allowed.get("style", default))


def note_page(habits: Habits, page: Page, urls: Urls) -> None:
    """Style sheets must be noted before pages."""
    for tag in page.tags:
        if tag.name == "meta" and (tag.get("http-equiv") or "").lower() == "content-security-policy":
            note_policy(habits, tag.get("content") or "")
        elif tag.name == "link" and "integrity" in tag.attributes and (sheet := urls.target(tag.get("href") or "")):
            habits.hashed_sheets.add(sheet)
    for rule in page.rules:
        if not rule.preludes:
            continue
        habits.url_tests.update(_SELECTOR_URL_TEST.findall(rule.preludes[-1]))
        for declaration in rule.declarations:
            if declaration.name == "object-fit" and "cover" in declaration.value:
                _add(habits.covering, rule)
            elif declaration.name == "aspect-ratio":
                _add(habits.shaping, rule)
            elif scales(declaration):
                _add(habits.scaling, rule)
                habits.scaled_names.update(name for each in selectors_of(rule) for name in each.subject)
    # One rule often gives a background, and another its size. Only a page shows that both style one element.
    habits.scaled_names.update(name for tag in page.tags if is_scaled_tag(habits, tag) for name in names_of(tag))


def scales(declaration: Declaration) -> bool:
    """Whether it gives a background a size, so that the size of the file does not matter."""
    value = re.sub(r"(?s)url\(.*\)", "", declaration.value)
    if declaration.name == "background":
        return bool(_SCALED.search(value.partition("/")[2]))
    return declaration.name == "background-size" and bool(_SCALED.search(value))


def is_scaled_tag(habits: Habits, tag: Tag) -> bool:
    """Whether its background is fitted to it: by a rule, or by a utility class of a sheet on another host."""
    return may_style(habits.scaling, tag) or "cover" in f"{tag.get('class')} {tag.get('style')}"


def selectors_of(rule: Rule) -> Iterator[Selector]:
    """States, such as `:hover`, are left out."""
    for selector in _NOT_NAMES.sub("", rule.preludes[-1]).split(","):
        *around, subject = _COMPOUND_END.split(selector.strip())
        yield Selector(_names_in(subject), _names_in(" ".join(around)))


def names_of(tag: Tag) -> Names:
    return frozenset(
        (tag.name, *(f".{name}" for name in tag.words("class")), *(f"#{name}" for name in tag.words("id")))
    )


def may_style(selectors: Selectors, tag: Tag) -> bool:
    names = names_of(tag)
    candidates = [each for name in names for each in selectors.get(name, ()) if each.subject <= names]
    around = {name for each in ancestors(tag) for name in names_of(each)} if candidates else set()
    return any(each.around <= around for each in candidates)


def _names_in(selector: str) -> Names:
    return frozenset(name.replace("\\", "") for name in _NAME.findall(selector))


def _add(selectors: Selectors, rule: Rule) -> None:
    for selector in selectors_of(rule):
        if selector.subject:
            selectors.setdefault(min(selector.subject), set()).add(selector)
