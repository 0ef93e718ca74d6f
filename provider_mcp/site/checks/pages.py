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
_ID_IN_CODE = re.compile(r"""id(?<![\w-]id)["']?\s*[=:]\s*\\?["'`]?([\w-]+)""")


def check(survey: Survey) -> Iterator[Problem]:
    if not any(survey.site.sizes[page] for page in survey.reach.pages) and "/index.md" not in survey.documents:
        fix = "The folder holds no page. Write or build index.html there, or give the directory that is published."
        yield survey.problem("broken_reference", ["/"], fix)
    yield from _broken_anchors(survey)
    without_alt: dict[str, list[str]] = defaultdict(list)
    relative = []
    for path in (*survey.reach.pages, *survey.links.parts):
        document = survey.documents[path]
        for source in document.without_alt:
            without_alt[source].append(path)
        if any(not url.strip().lower().startswith(("http://", "https://", "{{")) for url in document.share_images):
            relative.append(path)
    # A picture that many pages share is told of with the first of them.
    first_on: dict[str, list[str]] = defaultdict(list)
    for source, pages in without_alt.items():
        first_on[pages[0]].append(source)
    for sources in first_on.values():
        names = listed([clean(source, 80) for source in sources], 3)
        places = (page for source in sources for page in without_alt[source])
        yield survey.problem("missing_alt", places, f'Give the <img> of {names} an alt (alt="" if decorative).')
    if relative:
        fix = "Apps ignore a relative og:image. Start it with the site's address; site_add_media does, given site_url."
        yield survey.problem("share_image", relative, fix)
    for item, pages in _misshapen(survey).items():
        fix = f'The width and height of its <img> are not the shape of "{item}". Call site_update_pages.'
        yield survey.problem("stale_markup", dict.fromkeys(pages), fix)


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
    others = (*survey.scripts, *survey.links.parts) if lacking else ()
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
