"""Which references a visitor's browser acts on. A file can name what no page ever makes it fetch."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from provider_mcp.site import documents, formats
from provider_mcp.site.addresses import resolve
from provider_mcp.site.links import Links
from provider_mcp.site.reading.cascade import Cascade, Rule, rules
from provider_mcp.site.reading.document import AS_A_PAGE, Reference, Use
from provider_mcp.site.walk import Published

Place = tuple[str, Reference]  # A file, and a reference in it.
_MAX_IMPORTS = 200
_MAX_CASCADES = 64
_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{|<[%?]")


class Reach:
    def __init__(self, site: Published, links: Links) -> None:
        self._site, self._links = site, links
        self._rules: dict[str, list[Rule]] = {}

    def met(self, places: Iterable[Place]) -> set[Place]:
        possible = {place for place in places if self._may_be_met(*place)}
        styled = {place for place in possible if place[1].styled}
        return (possible - styled) | self._in_effect(styled)

    def is_unfilled(self, source: str, reference: Reference) -> bool:
        """Whether it is a placeholder that a server or a script will fill in before it is used."""
        return bool(_PLACEHOLDER.search(reference.url)) and (
            reference.use is Use.LINK or self._links.documents[source].is_template or source not in self._pages
        )

    def works_when_included(self, source: str, reference: Reference) -> bool:
        """The URLs in a part of a page start from the page that it is put into."""
        address = resolve(reference.url, self._links.home)
        is_part = self._site.extensions[source] in formats.PAGES and source not in self._pages
        return bool(is_part and address and self._links.destination(address, is_page=True).file)

    @cached_property
    def _loaded(self) -> dict[str, set[Use]]:
        """How each file that has references of its own is itself referred to."""
        uses: dict[str, set[Use]] = {path: set() for path in self._links.documents}
        for followed in self._links.followed.values():
            for reference, (_, _, file) in followed:
                if file in uses:
                    uses[file].add(reference.use)
        return uses

    @cached_property
    def _pages(self) -> dict[str, None]:
        """All but the parts that a script or a server puts into other pages."""
        mentions = {text for each in self._links.documents.values() for text in each.mentions if ".htm" in text}
        included = {path for text in mentions for path in self._links.named_like(text)}

        def is_page(path: str) -> bool:
            extension, is_visited = self._site.extensions[path], self._loaded[path].intersection(AS_A_PAGE)
            if extension == ".svg":  # As a picture, it loads nothing.
                return bool(is_visited)
            may_be_part = extension == ".php" or path in included or "/_" in path
            is_part = may_be_part and self._links.documents[path].is_fragment and "/index." not in path
            return extension in formats.PAGES and bool(is_visited or not is_part)

        return dict.fromkeys(filter(is_page, self._links.documents))

    @cached_property
    def _running(self) -> set[str]:
        """The pages, and the sheets, modules and manifests that they bring in."""
        running, pending = set(self._pages), list(self._pages)
        while pending:
            for reference, (_, _, file) in self._links.followed.get(pending.pop(), ()):
                if file and file not in running and reference.use in (Use.SHEET, Use.MODULE, Use.MANIFEST):
                    running.add(file)
                    pending.append(file)
        return running

    def _may_be_met(self, source: str, reference: Reference) -> bool:
        return reference.use is not Use.SPARE and source in self._running

    def _in_effect(self, places: set[Place]) -> set[Place]:
        left = set(places)
        cascades: dict[tuple[str, ...], tuple[Cascade, list[Rule]]] = {}
        for page in self._pages:
            if not left:
                break
            own = [(page, reference) for reference, _ in self._links.followed[page] if reference.styled]
            sheets = self._sheets_below(page)
            if left.isdisjoint(own) and not any(source in sheets for source, _ in left):
                continue
            tree = documents.tree(self._site, page)
            styles = tuple(self._styles(page, tree))
            key = (*styles, *sorted(sheets), *(place[1].url for place in own if place in left))
            if key not in cascades:
                if len(cascades) == _MAX_CASCADES:
                    cascades.clear()
                ordered = [rule for style in styles for rule in self._flattened(page, style, [])]
                wanted = {reference for _, reference in left}
                cascades[key] = Cascade(ordered), [rule for rule in ordered if not wanted.isdisjoint(rule.references)]
            cascade, suspects = cascades[key]
            for rule in suspects:
                found = {(rule.sheet or page, reference) for reference in rule.references} & left
                if found and cascade.takes_effect(rule, tree):
                    left -= found
        return places - left

    def _sheets_below(self, page: str) -> set[str]:
        sheets, pending = set(), [page]
        while pending:
            for reference, (_, _, file) in self._links.followed.get(pending.pop(), ()):
                if reference.use is Use.SHEET and file and file not in sheets:
                    sheets.add(file)
                    pending.append(file)
        return sheets

    def _styles(self, page: str, tree: LexborHTMLParser) -> Iterator[str]:
        """In order: the path of each linked sheet, and the text of each <style> after a space."""
        for node in tree.css("style, link[rel~=stylesheet i]:not([rel~=alternate i]), link[as=style]"):
            attributes = node.attributes
            if attributes.get("media") == "print" and "onload" not in attributes:
                continue
            if node.tag == "style":
                yield f" {node.text()}"
            elif sheet := self._sheet(page, attributes.get("href") or ""):
                yield sheet

    def _sheet(self, source: str, url: str) -> str | None:
        destination = self._links.follow(source, url, Use.SHEET)
        return destination.file if destination and destination.file in self._links.documents else None

    def _flattened(self, page: str, style: str, seen: list[str]) -> Iterator[Rule]:
        """A style's rules, with those of each import in its place."""
        if style.startswith("/") and style not in self._rules:
            self._rules[style] = rules(style, documents.text(self._site, style))
        for rule in self._rules[style] if style in self._rules else rules("", style):
            yield rule
            for reference in rule.references if rule.sets == "@import" else ():
                sheet = self._sheet(rule.sheet or page, reference.url)
                if sheet and sheet not in seen and reference.use is Use.SHEET and len(seen) < _MAX_IMPORTS:
                    seen.append(sheet)
                    yield from self._flattened(page, sheet, seen)
