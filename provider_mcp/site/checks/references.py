"""References that fail a visitor, as one finding for each cause."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from provider_mcp.core.text import clean, listed
from provider_mcp.site import documents
from provider_mcp.site.addresses import Address, outward
from provider_mcp.site.checks.judge import NOT_UPDATED, Judge
from provider_mcp.site.findings import SEVERITIES, Fault, Problem
from provider_mcp.site.reach import Place
from provider_mcp.site.reading.document import Reference, Use
from provider_mcp.site.survey import Survey

_MANY_IN_A_FOLDER = 3
# The code before an address that is only a fallback, or is in a comment.
_NOT_IN_USE = re.compile(r"""(?:error[^<]*src\s*=|\|\||\?\?)\s*\\?["'`]\w*:?\Z|\n\s*(?://|/?\*).*\Z""", re.I)


def check(survey: Survey, ignore: Sequence[str]) -> Iterator[Problem]:
    judge, reach, links = Judge(survey, ignore), survey.reach, survey.links
    faults: dict[Place, Fault] = {}
    for source, followed in links.followed.items():
        for reference, destination in followed:
            if (fault := judge.fault(reference.use, destination)) and not reach.is_unfilled(source, reference):
                faults[source, reference] = fault
        for reference in survey.documents[source].references:
            if reference.url.startswith("media:"):
                faults[source, reference] = NOT_UPDATED
    met, possible = reach.met(place for place in faults if not judge.has_fallback(*place))
    sure = {place: fault for place, fault in faults.items() if place in met or fault.is_breach}
    unsure = {place: fault for place, fault in faults.items() if place in possible}
    for source, url, fault, is_sure in _in_code(survey, judge):
        (sure if is_sure else unsure)[source, Reference(url, Use.FILE)] = fault
    yield from _by_cause(survey, _with_missing_folders(sure))

    reported = {fault.folder or fault.cause for fault in sure.values()}
    doubts: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # By code, file and cause: the URL.
    for (source, reference), fault in unsure.items():
        if SEVERITIES[fault.code] == "error" and (fault.folder or fault.cause) not in reported:
            doubts[fault.code, source].setdefault(fault.cause, _shown(reference))
    for (code, source), urls in doubts.items():
        names = listed(list(urls.values()), 3)
        fix = f"Correct or delete {names}. Whether a visitor meets that depends on a script, or on other style rules."
        yield survey.problem(code, [source] * len(urls), fix, is_mild=True)
    if _is_blank(survey, judge):
        fix = "The folder has no home page. Write or build index.html there, or give the directory that is published."
        yield survey.problem("broken_reference", ["/"], fix)
    if not links.home.host and links.home.path != "/":
        fix = f"The URLs work only if the site is served at {links.home.path}. If so, give site_url; else correct them."
        yield survey.problem("base_path", ["/"], fix)


def _is_blank(survey: Survey, judge: Judge) -> bool:
    """Without a home page, a site needs another page at its top, or a host's rule that leads to one in a folder."""
    root = survey.links.destination(Address("", survey.links.home.path), is_page=True)
    fault = judge.fault(Use.LINK, root)
    may_redirect = not fault or fault.code == "depends_on_host"
    entries = [root.file] if root.file else (page for page in survey.reach.pages if may_redirect or "/" not in page[1:])
    return not any(survey.site.source(page).strip() for page in entries)


def _in_code(survey: Survey, judge: Judge) -> Iterator[tuple[str, str, Fault, bool]]:
    """The file, the URL, its fault, and whether that is sure although the code is not run."""
    running = {*survey.reach.pages, *survey.links.includes, *survey.scripts}
    for source, document in survey.documents.items():
        for url in sorted(document.addresses):
            fault = (address := outward(url)) and judge.fault_of_address_in_code(address)
            if fault and (fault.is_breach or source in running):
                yield source, url, fault, fault.is_breach or _is_in_use(survey, source, url)
        for text in sorted(document.mentions) if source in running else ():
            fault, is_sure = judge.fault_of_path_in_code(url := re.split(r"[\s'(,=}]", text)[-1])
            if fault:
                yield source, url, fault, is_sure
    addresses = {f"media:{record.item}" for record in judge.items.values()}
    for script in survey.scripts:
        yield from ((script, url, NOT_UPDATED, True) for url in documents.items_in(survey.site, script, addresses))


def _is_in_use(survey: Survey, source: str, url: str) -> bool:
    *before, _ = documents.text(survey.site, source).split(url)
    return not before or not all(_NOT_IN_USE.search(text[-150:]) for text in before)


def _with_missing_folders(faults: dict[Place, Fault]) -> dict[Place, Fault]:
    """Gives all the URLs into one missing folder a single fault, so that they make one finding."""
    causes: dict[str, dict[str, str]] = defaultdict(dict)
    for (_, reference), fault in faults.items():
        if fault.folder:
            causes[fault.folder].setdefault(fault.cause, fault.fix.replace("{}", _shown(reference), 1))
    common = {}
    for folder, fixes in causes.items():
        if len(fixes) >= _MANY_IN_A_FOLDER:
            fix = f"{folder}/ is missing, and {len(fixes)} URLs lead into it. For example, {next(iter(fixes.values()))}"
            common[folder] = Fault("broken_reference", folder, fix)
    return {place: common.get(fault.folder, fault) for place, fault in faults.items()}


def _by_cause(survey: Survey, faults: dict[Place, Fault]) -> Iterator[Problem]:
    places: dict[Fault, list[Place]] = defaultdict(list)
    first: dict[tuple[str, str], Fault] = {}  # By code, and cause or URL as written.
    for place, fault in faults.items():
        # One relative URL, pasted into pages in many folders, is one cause too.
        known = first.get((fault.code, fault.cause)) or first.setdefault((fault.code, place[1].url), fault)
        places[first.setdefault((fault.code, fault.cause), known)].append(place)
    for fault, found in places.items():
        urls = list(dict.fromkeys(_shown(reference) for _, reference in found))
        is_one_file = fault.cause.startswith("/")
        fix = fault.fix.replace("{}", urls[0] if is_one_file else listed(urls, 2), 1)
        sources = dict.fromkeys(source for source, _ in found)
        yield survey.problem(fault.code, sorted(sources, key=lambda source: source.count("/")), fix)


def _shown(reference: Reference) -> str:
    return clean(re.sub(r"^(https?:)?//|[?#].*", "", reference.url))
