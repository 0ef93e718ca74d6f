"""Which references a visitor's browser acts on. A file can name what no page ever makes it fetch."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from selectolax.lexbor import LexborHTMLParser

from provider_mcp.site import documents, formats
from provider_mcp.site.links import Links
from provider_mcp.site.reading.document import Reference, Use
from provider_mcp.site.reading.styles import Sheet, StyledPage
from provider_mcp.site.walk import Published

Place = tuple[str, Reference]  # A file, and a reference in it.
_LIBRARY_BYTES = 16 * 1024
_TO_FILL_IN = re.compile(r"\{\{|\{%|\$\{|<[%?]")


class Reach:
    def __init__(self, site: Published, links: Links) -> None:
        self._site, self._links = site, links
        self._sheet = cache(lambda path: Sheet(documents.text(site, path)))
        # As a picture, an SVG loads nothing.
        self.pages = {
            path: None
            for path in sorted(links.documents, key=lambda path: (path.count("/"), "/index." not in path))
            if site.extensions[path] in formats.PAGES or (site.extensions[path] == ".svg" and path in links.visited)
            if not (path in links.includes and links.documents[path].is_fragment)
        }

    @cached_property
    def loaded(self) -> set[str]:
        """The pages, their includes, and every file that they refer to or name, directly or through others."""
        followed: set[str] = set()

        def onward(source: str) -> Iterator[str]:
            yield from self._referred_to(source, *Use)
            for text in self._links.documents[source].mentions - followed:
                followed.add(text)
                yield from self._links.named_like(text)

        return set(self._closure([*self.pages, *self._links.includes], onward))

    def is_unfilled(self, source: str, reference: Reference) -> bool:
        """Whether a server or a script will fill in the URL before it is used."""
        is_template = self._links.documents[source].is_template or source in self._links.includes
        may_be_filled = reference.use is Use.LINK or is_template or source not in self.pages
        return may_be_filled and bool(_TO_FILL_IN.search(reference.url))

    def met(self, places: Iterable[Place]) -> tuple[dict[Place, str], dict[Place, str]]:
        """The places that a visitor surely meets, and those that one may meet, each with the file that loads it."""
        possible = [place for place in places if place[1].use is not Use.SPARE and place[0] in self.loaded]
        styled = {place for place in possible if place[1].styled and place[1].use is not Use.SHEET}
        sure, unsure = self._in_styles(styled)
        for source, reference in (place for place in possible if place not in styled):
            is_sure = source in self._running and reference.use is not Use.MAYBE
            (sure if is_sure else unsure)[source, reference] = source
        return sure, unsure

    def styles_of(self, page: str, tree: LexborHTMLParser) -> StyledPage:
        return StyledPage(tree, [self._sheet(path) for path in self._sheets_of(page)], lambda: self.own_scripts(page))

    def own_scripts(self, page: str) -> str:
        """The code that a page loads, but for libraries, which name much that the site does not use."""
        files = self._referred_to(page, Use.FILE, Use.MODULE)
        own = (path for path in files if path.endswith(formats.SCRIPTS) and self._site.sizes[path] < _LIBRARY_BYTES)
        return " ".join(documents.text(self._site, path) for path in own)

    @cached_property
    def _running(self) -> set[str]:
        """The pages, and the sheets, modules and manifests that they bring in."""
        return set(self._closure(self.pages, lambda each: self._referred_to(each, Use.SHEET, Use.MODULE, Use.MANIFEST)))

    def _in_styles(self, places: set[Place]) -> tuple[dict[Place, str], dict[Place, str]]:
        sure: dict[Place, str] = {}
        unsure: dict[Place, str] = {}
        left: dict[str, set[Reference]] = defaultdict(set)
        for source, reference in places:
            left[source].add(reference)
        references = {reference for _, reference in places}
        for page in self.pages:
            if not (sources := [each for each in (page, *self._sheets_of(page)) if left.get(each)] if places else []):
                continue
            styled = self.styles_of(page, documents.tree(self._site, page))
            for source in sources:
                for rule in (styled.own if source == page else self._sheet(source)).loading:
                    found = [(source, each) for each in rule.references if each in left[source]]
                    if loads := bool(found) and styled.loads(rule, references):
                        sure |= dict.fromkeys(found, page)
                        left[source].difference_update(rule.references)
                    elif loads is None:
                        unsure |= {place: page for place in found if place not in unsure}
        return sure, {place: page for place, page in unsure.items() if place not in sure}

    def _sheets_of(self, page: str) -> list[str]:
        found = self._closure([page], lambda source: self._referred_to(source, Use.SHEET))
        return [path for path in found if self._site.extensions[path] == ".css"]

    def _referred_to(self, source: str, *uses: Use) -> Iterator[str]:
        return (file for reference, (_, _, file) in self._links.followed[source] if reference.use in uses and file)

    def _closure(self, starts: Iterable[str], onward: Callable[[str], Iterable[str]]) -> dict[str, None]:
        found = dict.fromkeys(starts)
        pending = list(found)
        while pending:
            if (source := pending.pop()) in self._links.documents:
                new = dict.fromkeys(path for path in onward(source) if path not in found)
                found |= new
                pending += new
        return found
