"""What a page lacks in its own markup."""

from collections import defaultdict
from collections.abc import Iterator

from provider_mcp.core.text import clean, listed
from provider_mcp.site.findings import Problem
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
