"""Heavy pictures and clips, judged by what the pages load."""

from collections import defaultdict
from collections.abc import Iterator

from provider_mcp.core.text import listed, megabytes
from provider_mcp.media.plan import VIDEO_BYTES
from provider_mcp.site import formats
from provider_mcp.site.findings import Problem
from provider_mcp.site.reading.document import Use
from provider_mcp.site.survey import Survey

HEAVY_BYTES = 250 * 1024  # A lighter picture has little to gain.
PAGE_BYTES = 1024 * 1024  # Of heavy pictures.
_ADD = "Pass each to site_add_media as source, and use that html."


def check(survey: Survey) -> Iterator[Problem]:
    sizes, layout = survey.site.sizes, survey.project.layout
    heavy = {path: each for path, each in survey.inventory.media.items() if sizes[path] > HEAVY_BYTES}
    heavy = {path: each for path, each in heavy.items() if each.is_binary and not each.is_rendition}
    clips = {path for path, each in heavy.items() if each.holds.startswith("video/")}
    for clip in sorted(path for path in clips if sizes[path] > VIDEO_BYTES and path in survey.reach.loaded):
        yield survey.problem("oversized", [clip], f"A clip is over {megabytes(VIDEO_BYTES)}. {_ADD}")
    loads = _loads(survey, heavy.keys() - clips) if len(heavy) > len(clips) else {}
    weights = {source: sum(sizes[path] for path in paths) for source, paths in loads.items()}
    if sources := sorted((each for each in loads if weights[each] > PAGE_BYTES), key=lambda each: -weights[each]):
        heaviest = sorted(loads[sources[0]], key=lambda path: (-sizes[path], path))
        names = listed([path[1:] for path in heaviest], 3)
        is_page, total = sources[0] in survey.reach.pages, megabytes(weights[sources[0]])
        is_named_as_media = survey.site.extensions[heaviest[0]] in formats.MEDIA
        can_adopt = is_page and is_named_as_media and survey.site.parts == layout.site
        remedy = "Call site_update_pages with adopt: true." if can_adopt else _ADD
        fix = f"It {'loads' if is_page else 'names'} {total} of heavy pictures: {names}. {remedy}"
        yield survey.problem("oversized", sources, fix)


def _loads(survey: Survey, pictures: set[str]) -> dict[str, set[str]]:
    """Which of `pictures` each page or script loads. A style rule's counts for the first page that it applies to."""
    files = {
        (source, reference): file
        for source, followed in survey.links.followed.items()
        for reference, (_, _, file) in followed
        if file in pictures and reference.use in (Use.MEDIA, Use.MAYBE) and reference.weighs
    }
    loads: dict[str, set[str]] = defaultdict(set)
    sure, unsure = survey.reach.met(files)
    for place, page in (sure | unsure).items():
        loads[page].add(files[place])
    for script in survey.scripts:
        named = (path for text in survey.documents[script].mentions for path in survey.links.named_like(text))
        loads[script].update(pictures.intersection(named))
    return loads
