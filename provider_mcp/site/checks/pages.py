"""What a page lacks in its own markup."""

import math
from collections import defaultdict
from collections.abc import Iterator

from provider_mcp.core.text import clean, listed
from provider_mcp.site.findings import Problem, markup_fix
from provider_mcp.site.reading.document import Use
from provider_mcp.site.survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    without_alt: dict[str, list[str]] = defaultdict(list)
    relative = []
    for path, document in survey.documents.items():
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
        fix = f'The width and height of its <img> are not the shape of "{item}". {markup_fix(item)}'
        yield survey.problem("stale_markup", dict.fromkeys(pages), fix)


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
