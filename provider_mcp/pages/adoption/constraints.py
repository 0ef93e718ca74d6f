"""Reads what a site's scripts, styles and headers do with pictures. Nothing is run, so these are signs, not proof."""

import re

from provider_mcp.pages.adoption.inline_code import holds_size
from provider_mcp.pages.adoption.plan import Constraints
from provider_mcp.pages.adoption.selectors import add_rule, may_style, names_of, selectors_of
from provider_mcp.pages.page import Page
from provider_mcp.pages.reading.nodes import Declaration, Tag
from provider_mcp.pages.urls import Urls

_WAITS_FOR_IMAGES = re.compile(r"document\.images\b|(?:img|image)\w{0,9}\.complete\b|imagesLoaded", re.I)
_PARSES_BACKGROUNDS = re.compile(r"""(?:replace|split)\(\s*["'/]\^?url\\?\(|slice\(\s*[45]\s*,\s*-[12]\s*\)""")
_SETS_SRC = re.compile(r"""\.src\s{0,9}=[^=]|["']src["']\s{0,9},""")
_LOOKED_UP_ID = re.compile(r"""(?:getElementById\(\s*["'`]|["'`]#)([\w-]+)""")
_SCRIPT_URL_TEST = re.compile(
    r"""src["')]{0,2}\s{0,9}(?:\.(?:replace|split|includes|endsWith|indexOf|match)\(|[!=]==?)\s*["'`/]\\?([\w.-][\w./-]+)"""
)
_SELECTOR_URL_TEST = re.compile(r"""\[\s*(?:data-)?src\s*[*$^]?=\s*\\?["']?([\w./-]+)""")
_DIRECTIVE = re.compile(r"""\b((?:default|script|style)-src(?:-attr)?)\s([^;"]*)""")
_HEADER_CALL = re.compile(r"""header\(\s*["']Content-Security-Policy:.*""", re.I)
_SCALED = re.compile(r"cover|contain|\d(?:%|px|r?em|v[wh])")


def note_script(constraints: Constraints, script: str) -> None:
    constraints.waits_for_images |= bool(_WAITS_FOR_IMAGES.search(script))
    constraints.parses_backgrounds |= bool(_PARSES_BACKGROUNDS.search(script))
    if _SETS_SRC.search(script):
        constraints.swapped_ids.update(_LOOKED_UP_ID.findall(script))
    tests = (*_SCRIPT_URL_TEST.findall(script), *_SELECTOR_URL_TEST.findall(script))
    constraints.url_tests.update(test for test in tests if len(test) > 2 and not test.startswith("http"))


def note_policy(constraints: Constraints, headers: str) -> None:
    """A Content Security Policy may keep event handlers and `style` attributes from working. Each line may hold one."""
    for policy in headers.splitlines():
        allowed = {
            directive: "'unsafe-inline'" in sources and not re.search("'(nonce|sha|strict-dynamic)", sources)
            for directive, sources in _DIRECTIVE.findall(policy)
        }
        for kind in "script", "style":
            in_force = [allowed[name] for name in (f"{kind}-src-attr", f"{kind}-src", "default-src") if name in allowed]
            if in_force and not in_force[0]:
                constraints.forbids_inline_code = True


def note_page(constraints: Constraints, page: Page, urls: Urls) -> None:
    """Style sheets must be noted before pages."""
    for header in _HEADER_CALL.findall(page.text):
        note_policy(constraints, header)
    for tag in page.tags:
        _note_tag(constraints, tag, urls)
    for rule in page.rules:
        if not rule.preludes:
            continue
        constraints.url_tests.update(_SELECTOR_URL_TEST.findall(rule.preludes[-1]))
        for declaration in rule.declarations:
            if declaration.name == "object-fit" and "cover" in declaration.value:
                add_rule(constraints.covering, rule)
            elif declaration.name == "aspect-ratio":
                add_rule(constraints.shaping, rule)
            elif scales(declaration):
                add_rule(constraints.scaling, rule)
                constraints.scaled_names.update(name for each in selectors_of(rule) for name in each.subject)
    # One rule often gives a background, and another its size. Only a page shows that both style one element.
    scaled_tags = (tag for tag in page.tags if is_scaled_tag(constraints, tag))
    constraints.scaled_names.update(name for tag in scaled_tags for name in names_of(tag))


def _note_tag(constraints: Constraints, tag: Tag, urls: Urls) -> None:
    if tag.name == "meta" and (tag.get("http-equiv") or "").lower() == "content-security-policy":
        note_policy(constraints, " ".join(tag.words("content")))
    elif tag.name == "link" and "integrity" in tag.attributes and (sheet := urls.target(tag.get("href") or "")):
        constraints.hashed_sheets.add(sheet)
    if "nonce" in tag.attributes:  # Only a policy that forbids other inline code has a use for one.
        constraints.forbids_inline_code = True
    if tag.name == "style" or ("style" in tag.attributes and not holds_size(tag)):
        constraints.has_inline_styles = True


def scales(declaration: Declaration) -> bool:
    """Whether it gives a background a size, so that the size of the file does not matter."""
    value = re.sub(r"(?s)url\(.*\)", "", declaration.value)
    if declaration.name == "background":
        return bool(_SCALED.search(value.partition("/")[2]))
    return declaration.name == "background-size" and bool(_SCALED.search(value))


def is_scaled_tag(constraints: Constraints, tag: Tag) -> bool:
    """Whether its background may be fitted to it."""
    return may_style(constraints.scaling, tag, "cover")
