"""Judges one URL: whether it leads to nothing, to what cannot be shown, or to what only some hosts serve."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from provider_mcp.site import formats, hosting
from provider_mcp.site.addresses import Address, resolve
from provider_mcp.site.checks import outside
from provider_mcp.site.findings import Fault
from provider_mcp.site.links import Destination
from provider_mcp.site.reading.document import AS_A_PAGE, Reference, Use
from provider_mcp.site.survey import Survey
from provider_mcp.store import content
from provider_mcp.store.paths import show
from provider_mcp.store.records import is_at

_MAX_HOPS = 5
_WHOLE_PATH = re.compile(r"(/[\w-][\w.-]*){2,}")
_DOWNLOADS = (*formats.MEDIA, ".svg", ".pdf", ".zip", ".docx", ".mp3")  # A link to one of these is not to a page.
_NEEDS_A_BUILD = ".ts", ".tsx", ".jsx", ".vue", ".svelte", ".css", ".scss"  # When it is imported as a module.
NOT_UPDATED = Fault("broken_reference", "media:", "No browser can load {}. Call site_update_pages.", is_breach=True)


class Judge:
    def __init__(self, survey: Survey, ignore: Sequence[str]) -> None:
        self._survey, self._site, self._links = survey, survey.site, survey.links
        self._ignore = [re.sub(r"^https?://", "", each.strip()).removeprefix("www.") for each in ignore]
        self._host = hosting.Host(survey.project, survey.site)
        self.fault = cache(self._fault)
        layout = survey.project.layout
        self._assets = f"/{layout.in_site(layout.assets)}/"
        records = (record for record in survey.inventory.records if record.item)
        self.items = {"/" + layout.in_site(record.place(layout)): record for record in records}  # By each file's path.
        self._present_items = {record.item for path, record in self.items.items() if path in survey.site.sizes}

    def has_fallback(self, source: str, reference: Reference) -> bool:
        """Whether a source that the browser tries before this one works."""
        use = Use.MEDIA if reference.use is Use.MEDIA else Use.FILE
        earlier = (self._links.follow(source, url, use) for url in reference.after)
        return any(not (each and self.fault(use, each)) for each in earlier)

    def fault_of_address_in_code(self, address: Address) -> Fault | None:
        """Scripts name local addresses for many reasons, but a picture on a development server is a slip."""
        is_media = content.extension(address.path) in formats.MEDIA or address.host == "images.unsplash.com"
        is_media &= "{" not in address.path  # A pattern, as for the tiles of a map.
        destination = self._links.destination(address, is_page=False)
        is_local = address.is_private or not destination.address.host
        if is_local and not (":" in address.host and is_media):
            return None
        return self.fault(Use.MEDIA if is_media else Use.FILE, destination)

    def fault_of_path_in_code(self, url: str) -> tuple[Fault | None, bool]:
        """The fault, and whether it is sure. It is for an item's file; any other path may be part of a longer one."""
        address = None if url.startswith("../") else resolve(url, Address("", "/"))  # A bundler has followed "../".
        path = address.path.removeprefix(self._links.home.path[:-1]) if address and not address.host else ""
        # Code names scripts that only old browsers get, as WordPress does for emoji.
        is_data = not url.endswith(formats.SCRIPTS) and "/".join(path.split("/")[:2]) in self._site.folders
        is_likely = is_data or content.extension(url) in formats.MEDIA
        if path in self.items or (is_likely and _WHOLE_PATH.fullmatch(url) and not self._links.named_like(url)):
            destination = self._links.destination(Address("", self._links.home.path + path[1:]), is_page=False)
            return self.fault(Use.FILE, destination), path in self.items
        return None, False

    def _fault(self, use: Use, destination: Destination) -> Fault | None:
        address, path, file = destination
        if file in self._survey.inventory.media:
            return self._unshowable(use, file)
        if file and use is Use.MODULE and file.endswith(_NEEDS_A_BUILD):
            return Fault("unsupported_format", file, "Browsers cannot import {}. Build the site, and audit the build.")
        if file and (file == path or not self._depends_on_host(path or "", file)):
            return None
        if not address.host:
            return self._missing(use, destination)
        fault = outside.fault(address, use, self._survey.marks)
        may_be_ours = fault and not address.is_private and self._links.may_be_ours(address)
        is_excused = fault and fault.code != "hotlink" and (may_be_ours or self._is_ignored(destination))
        return None if is_excused else fault

    def _missing(self, use: Use, destination: Destination) -> Fault | None:
        """The fault of a URL on the site for which there is no file."""
        address, path, _ = destination
        is_page = use in AS_A_PAGE and not address.path.lower().endswith(_DOWNLOADS)
        # Above its base path, the host's own home page is not this site's.
        if (not path and address.path == "/") or self._is_served(destination._replace(file=None), is_page):
            return None
        if is_page and (how := self._how_a_host_may_serve(destination)):
            fix = f"Only a host that {how} serves {{}}. If yours does, add the URLs to ignore; else link to real files."
            return Fault("depends_on_host", how, fix)
        if fix_for_item := self._fix_for_item(path or address.path):
            return Fault("broken_reference", fix_for_item, fix_for_item)
        folders = (path[: end.start()] for end in re.finditer("/(?=.)", path[:4096]) if end.start()) if path else ()
        folder = next((self._site.show(each) for each in folders if each not in self._site.folders), "")
        return Fault("broken_reference", address.path, f"{{}} {self._why_missing(destination)}", folder=folder)

    def _depends_on_host(self, path: str, file: str) -> bool:
        """Every host serves a folder's index, but not every host adds an ending to a name."""
        if file.endswith(".md"):
            return not self._host.renders_markdown
        return not file.startswith(f"{path.rstrip('/')}/") and not (self._host.adds_html and path[-1:] != "/")

    def _how_a_host_may_serve(self, destination: Destination) -> str | None:
        address, path, file = destination
        if file:
            return "makes pages of Markdown" if file.endswith(".md") else "adds .html"
        for route, name in self._host.routes.items():
            if not route.target and any(route.pattern.match(each) for each in (address.path, path) if each):
                return f"has a rule in {name} for it, which this audit cannot follow,"
        return "falls back on 200.html" if "/200.html" in self._site.sizes else None

    def _fix_for_item(self, path: str) -> str | None:
        """An item's markup names many files, which go wrong together."""
        own = path[max(0, path.rfind(self._assets)) :]
        if not ((record := self.items.get(own)) and (item := record.item)):
            return None
        if own in self._site.sizes:
            return f'The URLs of "{item}" start from another folder. Call site_update_pages.'
        project = self._survey.project
        if is_at(project, record, record.place(project.layout)):
            assets = show(project.layout.assets)
            return f'The build lacks the files of "{item}". Make it copy {assets}/ to {self._assets}, and build again.'
        if item in self._present_items:
            return f'The markup of "{item}" names files that it no longer has. Call site_update_pages.'
        return f'"{item}" was removed. Delete its markup, or call site_add_media with name and source "{item}".'

    def _unshowable(self, use: Use, file: str) -> Fault | None:
        media = self._survey.inventory.media[file]
        # A phone's photo is linked to be looked at, where a TIFF may be meant as a download.
        if not (use is Use.MEDIA or (use in AS_A_PAGE and media.holds == "image/heic")):
            return None
        path, held = self._site.show(file), media.holds
        if held in formats.SHOWN_TYPES - {formats.SVG}:
            codec = self._survey.traits(media).codec if held.startswith("video/") else None
            if not codec or codec in formats.SHOWN_CODECS:
                return None
            held = f"{codec} video"
        elif not media.is_binary and self._site.extensions[file] not in formats.UNSHOWN:
            return Fault("wrong_type", file, f"{path} holds {held}, which cannot be shown under that name. Replace it.")
        fix = "Pass it to site_add_media as source, and use that html."
        if not (held.endswith("video") or held == "image/heic"):
            fix = "Convert it to JPEG, PNG or MP4."
        return Fault("unsupported_format", file, f"Common browsers cannot show {path} ({held}). {fix}")

    def _is_ignored(self, destination: Destination) -> bool:
        address, path, _ = destination
        forms = [f"{address.site or self._links.home.site}{address.path}"]
        forms += [form for each in (address.path, path) if each and not address.host for form in (each, each[1:])]
        # A pattern for a folder covers what is in it.
        return any(fnmatchcase(f"{form}/", f"{pattern.rstrip('/')}/*") for pattern in self._ignore for form in forms)

    def _is_served(self, destination: Destination, is_page: bool) -> bool:
        """Follows the host's rules. A rewrite to a page, as single-page apps have, serves no picture or script."""
        for _ in range(_MAX_HOPS):
            address, path, file = destination
            if file:
                return is_page or self._site.extensions[file] not in formats.PAGES
            is_taken_on_trust = address.host or hosting.OWN_PATHS.match(address.path) or self._is_ignored(destination)
            if is_taken_on_trust or (path and self._site.has_package_file(path)):
                return True
            targets = (route.target_for(each) for route in self._host.routes for each in (address.path, path) if each)
            if not (onward := resolve(next(filter(None, targets), ""), self._links.home._replace(host=""))):
                return False
            destination = self._links.destination(onward, is_page)
        return False

    def _why_missing(self, destination: Destination) -> str:
        address, path, _ = destination
        if not path:
            return f"is outside the site's base path, {self._links.home.path}. Start it with that, or make it relative."
        on_the_way = {path[: end.start()] for end in re.finditer("/|$", path[:4096])}
        if on_the_way & self._site.excluded:
            return "is left out of the upload by exclude in neural-labs.toml. Move the file, or correct the URL."
        if on_the_way & self._site.symlinks:
            return "leads through a symlink, which is not followed. Put the real file there."
        if near := self._links.misspelt(path):
            return f"does not exist, but {self._site.show(near)} does. Hosts tell case and accents apart: match it."
        if path == "/" or path.rstrip("/") in self._site.folders:
            return "is a folder with no index.html. Add one, or correct the URL."
        if len(same := self._links.named_like(address.path)) == 1 and "/index." not in path:
            if path.endswith(same[0]):
                return f"does not exist. Write {same[0]}, or give site_url if the site is served below that path."
            return f"does not exist. Add the file, or correct the URL; {self._site.show(same[0])} has that name."
        return "does not exist. Add the file or correct the URL; if the host serves it, add it to ignore."
