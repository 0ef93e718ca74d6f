"""What a page lacks in its own markup."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from provider_mcp.core.text import clean, listed
from provider_mcp.site import documents
from provider_mcp.site.findings import Problem
from provider_mcp.site.reading.document import Use
from provider_mcp.site.survey import Survey

_AN_ID = re.compile(r"(?!top$|0$)[\w-]+", re.I)  # Browsers know #top. Scripts take #0, #!, #/menu and #page=2.
_ABSOLUTE = re.compile(r"\s*(https?://|\{\{)", re.I)  # A template may fill in the site's address.
_ID_IN_CODE = re.compile(r"""id(?<![\w-]id)["']?\s*[=:]\s*\\?["'`]?([\w-]+)""")


def check(survey: Survey) -> Iterator[Problem]:
    yield from _broken_anchors(survey)
    pages = {path: survey.documents[path] for path in (*survey.reach.pages, *survey.links.includes)}
    if places := [path for path, page in pages.items() for _ in page.without_alt]:
        urls = dict.fromkeys(clean(url, 80) for page in pages.values() for url in page.without_alt)
        fix = f'Give each <img> an alt (alt="" if decorative): {listed(list(urls), 10)}.'
        yield survey.problem("missing_alt", places, fix)
    if relative := [path for path, page in pages.items() if not all(map(_ABSOLUTE.match, page.share_images))]:
        fix = "Apps ignore a relative og:image. Start it with the site's address; site_add_media does, given site_url."
        yield survey.problem("share_image", relative, fix)
    for item, paths in _misshapen(survey).items():
        fix = f'The width and height of its <img> are not the shape of "{item}". Call site_update_pages.'
        yield survey.problem("stale_markup", dict.fromkeys(paths), fix)


def _broken_anchors(survey: Survey) -> Iterator[Problem]:
    pages, read = survey.reach.pages, survey.documents
    lacking: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))  # By page and id.
    for page in pages:
        targets = [(each, to.file) for each, to in survey.links.followed[page] if "#" in each.url]
        targets += ((each, page) for each in read[page].references if each.url[:1] == "#" and not read[page].base)
        for reference, target in targets:
            if reference.use is Use.LINK and target in pages and not read[target].is_template:
                name = unquote(reference.url.partition("#")[2]).strip()
                if name not in read[target].ids and _AN_ID.fullmatch(name):
                    lacking[target][name].append(page)
    # A script or an included part may bring the element, and a script may act on the fragment by itself.
    others = (*survey.scripts, *survey.links.includes) if lacking else ()
    brought = {name for path in others for name in _ID_IN_CODE.findall(documents.text(survey.site, path))}
    for target, names in lacking.items():
        code = documents.text(survey.site, target) + survey.reach.own_scripts(target)
        if (gone := sorted(names.keys() - brought - {*_ID_IN_CODE.findall(code)})) and "location.hash" not in code:
            fix = f"{survey.site.show(target)} has no element with the id {listed(gone)}. Add it, or correct the link."
            yield survey.problem("broken_anchor", dict.fromkeys(page for name in gone for page in names[name]), fix)


def _misshapen(survey: Survey) -> dict[str, list[str]]:
    """By item: the pages that give it another shape than it was cut to."""
    cut = {
        media.path: (record.item, record.width / record.height)
        for media in survey.inventory.media.values()
        for record in media.records
        if record.item and record.width and record.height
    }
    pages: dict[str, list[str]] = defaultdict(list)
    for path, document in survey.documents.items() if cut else ():
        for url, shape in document.shapes:
            if (destination := survey.links.follow(path, url, Use.MEDIA)) and destination.file in cut:
                item, real = cut[destination.file]
                if not math.isclose(shape, real, rel_tol=0.03):
                    pages[item].append(path)
    return pages
