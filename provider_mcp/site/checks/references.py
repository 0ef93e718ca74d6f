"""References that fail a visitor: to nothing, to what cannot be shown, or to a provider's own hosts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from provider_mcp.core.text import clean, listed
from provider_mcp.site import formats, hosting
from provider_mcp.site.addresses import AUTHORS_DISK, Address, outward, resolve
from provider_mcp.site.findings import Problem, markup_fix
from provider_mcp.site.links import Destination
from provider_mcp.site.reach import Place, Reach
from provider_mcp.site.reading.document import AS_A_PAGE, Reference, Use
from provider_mcp.site.survey import Survey
from provider_mcp.store import content

_GOOGLE_PHOTO = re.compile(
    r"lh\d\.(googleusercontent|ggpht)\.com/(place-photos|places|p|gps-[\w-]+|grass-cs|geougc[\w-]*)/."
    r"|places\.googleapis\.com/.*/media|maps\.googleapis\.com/maps/api/place/(js/)?photo",
    re.I,
)
_MAX_HOPS = 5


class Fault(NamedTuple):
    code: str
    cause: str
    fix: str  # "{}" stands for the URL as written.
    is_breach: bool = False  # And so an error even if no visitor meets it.


def check(survey: Survey, ignore: Sequence[str]) -> Iterator[Problem]:
    judge, reach, links = _Judge(survey, ignore), Reach(survey.site, survey.links), survey.links
    faults: dict[Place, Fault] = {}
    for source, followed in links.followed.items():
        for reference, destination in followed:
            if (fault := judge.fault(reference.use, destination)) and not reach.is_unfilled(source, reference):
                faults[source, reference] = fault
    met = reach.met(place for place in faults if not judge.has_stand_in(*place))
    for source, document in survey.documents.items():
        for url in sorted(document.addresses):
            if (address := outward(url)) and (fault := judge.named_by_a_script(address)):
                faults[place := (source, Reference(url, Use.FILE))] = fault
                met.update([place] * (survey.site.extensions[source] not in formats.PROSE))

    causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)  # By code and fix: the files.
    fixes: dict[tuple[str, str], str] = {}  # By code, and cause or URL as written.
    unmet: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)  # By code and file: the URLs.
    for (source, reference), (code, cause, fix, is_breach) in faults.items():
        shown = clean(re.split("[?#]", reference.url)[0])
        if is_breach or (source, reference) in met:
            # One relative URL, pasted into pages in many folders, is one cause too.
            fix = fixes.get((code, cause)) or fixes.setdefault((code, reference.url), fix.replace("{}", shown, 1))
            causes[code, fixes.setdefault((code, cause), fix)][source] = None
        elif not reach.works_when_included(source, reference):
            unmet[code, source][shown] = None
    for (code, fix), sources in causes.items():
        yield survey.problem(code, sorted(sources, key=lambda source: source.count("/")), fix)
    for (code, source), urls in unmet.items():
        fix = f"No page was seen to load {listed([clean(url, 80) for url in urls], 2)}. Correct it if a script does."
        yield survey.problem(code, [source] * len(urls), fix, is_mild=True)
    if not links.home.host and links.home.path != "/":
        fix = f"The URLs work only if the site is served at {links.home.path}. If so, give site_url; else correct them."
        yield survey.problem("base_path", ["/"], fix)


class _Judge:
    def __init__(self, survey: Survey, ignore: Sequence[str]) -> None:
        self._survey, self._site, self._links = survey, survey.site, survey.links
        self._ignore = [re.sub(r"^https?://(www\.)?", "", each.strip()) for each in ignore]
        self._routes = hosting.routes(survey.project, survey.site.parts)
        self._known: dict[tuple[Use, Destination], Fault | None] = {}
        layout = survey.project.layout
        self._assets = f"/{layout.in_site(layout.assets)}/"
        records = survey.inventory.records if survey.site.parts in (layout.site, layout.build) else ()
        self._items = {
            "/" + layout.in_site(tuple(each.relative_path.split("/"))): each.item for each in records if each.item
        }
        self._present = {item for path, item in self._items.items() if path in survey.site.sizes}

    def fault(self, use: Use, destination: Destination) -> Fault | None:
        if destination.file and destination.file not in self._survey.inventory.media:
            return None
        if (use, destination) not in self._known:
            self._known[use, destination] = self._fault(use, destination)
        return self._known[use, destination]

    def has_stand_in(self, source: str, reference: Reference) -> bool:
        """Whether an alternative that comes before it works."""
        use = Use.MEDIA if reference.use is Use.MEDIA else Use.FILE
        earlier = (self._links.follow(source, url, use) for url in reference.after)
        return any(not (each and self.fault(use, each)) for each in earlier)

    def named_by_a_script(self, address: Address) -> Fault | None:
        """Scripts name local addresses for many reasons, but a picture on a development server is a slip."""
        if ":" in address.host and address.is_private and content.extension(address.path) in formats.MEDIA:
            return self.fault(Use.FILE, self._links.destination(address, is_page=False))
        return self._hotlink(address, Use.FILE)

    def _hotlink(self, address: Address, use: Use) -> Fault | None:
        url = str(address)[:1000]
        if _GOOGLE_PHOTO.match(url):
            fix = "a Google photo URL expires and may not be stored. Use the owner's photos or stock."
            return Fault("hotlink", "google", f"Remove each {clean(address.host)} photo: {fix}", is_breach=True)
        for marks in self._survey.marks if use is not Use.LINK else ():
            if re.match(marks.media_url, url) and (extension := content.extension(url)):
                kind = "videos" if "video" in address.host + formats.MEDIA.get(extension, "") else "photos"
                fix = f"Call {marks.provider}_search_{kind} with query https://{url} and then site_add_media."
                return Fault("hotlink", url, fix)
        return None

    def _fault(self, use: Use, destination: Destination) -> Fault | None:
        address, path, file = destination
        if file:
            return self._unshowable(use, file)
        if address.host and not address.is_private:
            return self._hotlink(address, use)
        if self._is_ignored(destination):
            return None
        if address.host:
            where = "its author's machine" if address.host == AUTHORS_DISK else "its author's machine or network"
            fix = f"{{}} works only on {where}. Put the file in the site and use a relative URL."
            return Fault("broken_reference", str(address), fix)
        # Above its base path, the host's own home page is not this site's.
        if (not path and address.path == "/") or self._is_served(destination, use in AS_A_PAGE):
            return None
        if about := self._about_an_item(path or address.path):
            return Fault("broken_reference", about, about)
        return Fault("broken_reference", address.path, f"{{}} {self._why_missing(destination)}")

    def _about_an_item(self, path: str) -> str | None:
        """An item's markup names many files, which go wrong together."""
        own = path[max(0, path.rfind(self._assets)) :]
        if not (item := self._items.get(own)):
            return None
        if own in self._site.sizes:
            return f'The URLs of "{item}" start from another folder. {markup_fix(item)}'
        if item in self._present:
            return f'The markup of "{item}" names files that it no longer has. {markup_fix(item)}'
        return f'"{item}" was removed. Delete its markup, or call site_add_media with name and source "{item}".'

    def _unshowable(self, use: Use, file: str) -> Fault | None:
        media = self._survey.inventory.media[file]
        # A phone's photo is linked to be looked at, where a TIFF may be meant as a download.
        if not (use is Use.MEDIA or (use in AS_A_PAGE and media.holds == "image/heic")):
            return None
        path, expected = self._site.show(file), formats.MEDIA.get(self._site.extensions[file])
        held = media.holds
        if held in formats.SHOWN_TYPES - {formats.SVG}:
            codec = self._survey.traits(media).codec if held.startswith("video/") else None
            if not codec or codec in formats.SHOWN_CODECS:
                return None
            held = f"{codec} video"
        elif not media.is_binary and expected not in formats.UNSHOWN.values():
            return Fault("wrong_type", file, f"{path} holds {held}, which cannot be shown under that name. Replace it.")
        fix = f"Common browsers cannot show {path} ({held}). Pass it to site_add_media as source, and use that html."
        if not (held.endswith("video") or held == "image/heic"):
            fix = f"Common browsers cannot show {path} ({held}). Convert it to JPEG, PNG or MP4."
        return Fault("unsupported_format", file, fix)

    def _is_ignored(self, destination: Destination) -> bool:
        address, path, _ = destination
        forms = [f"{address.site or self._links.home.site}{address.path}"]
        forms += [form for each in (address.path, path) if each and not address.host for form in (each, each[1:])]
        # A pattern for a folder covers what is in it.
        return any(fnmatchcase(f"{form}/", f"{pattern.rstrip('/')}/*") for pattern in self._ignore for form in forms)

    def _is_served(self, destination: Destination, is_page: bool) -> bool:
        """A rewrite to a page, as single-page apps have for every path, gives no picture or script."""
        for _ in range(_MAX_HOPS):
            address, path, file = destination
            if file:
                return is_page or self._site.extensions[file] not in formats.PAGES
            if address.host or hosting.OWN_PATHS.match(address.path) or self._is_ignored(destination):
                return True
            if path and self._site.has_package_file(path):
                return True
            targets = (route.target_for(each) for route in self._routes for each in (address.path, path) if each)
            if not (onward := resolve(next(filter(None, targets), ""), self._links.home._replace(host=""))):
                return False
            destination = self._links.destination(onward, is_page)
        return False

    def _why_missing(self, destination: Destination) -> str:
        address, path, _ = destination
        if not path:
            return f"is outside the site's base path, {self._links.home.path}. Start it with that, or make it relative."
        if any(path[: end.start()] in self._site.symlinks for end in re.finditer("/|$", path[:4096])):
            return "leads through a symlink, which is not followed. Put the real file there."
        if near := self._links.misspelt(path):
            return f"does not exist, but {self._site.show(near)} does. Hosts tell case and accents apart: match it."
        if path.rstrip("/") in {"", *self._site.folders}:
            return "is a folder with no index.html. Add one, or correct the URL."
        if len(same := self._links.named_like(address.path)) == 1 and "/index." not in path:
            return f"does not exist. Add the file, or correct the URL; {self._site.show(same[0])} has that name."
        return "does not exist. Add the file or correct the URL; if the host serves it, add it to ignore."
