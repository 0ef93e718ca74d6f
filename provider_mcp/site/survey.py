"""All that is known of a published folder, for the checks to judge."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from provider_mcp.core.marks import StockMarks
from provider_mcp.media import traits
from provider_mcp.site import formats
from provider_mcp.site.addresses import Address
from provider_mcp.site.documents import read_documents
from provider_mcp.site.findings import Problem
from provider_mcp.site.inventory import Inventory, Media
from provider_mcp.site.links import Links
from provider_mcp.site.reach import Reach
from provider_mcp.site.walk import Published
from provider_mcp.store.project import Project


class Survey:
    def __init__(self, project: Project, site: Published, home: Address | None, marks: Sequence[StockMarks]) -> None:
        self.project, self.site, self.marks = project, site, marks
        self.documents = read_documents(site)
        self.links = Links(self.documents, site.sizes, home)
        self.reach = Reach(site, self.links)
        self.inventory = Inventory(project, site)

    @cached_property
    def used(self) -> set[str]:
        return set(self.links.users())

    @cached_property
    def scripts(self) -> list[str]:
        """The scripts and JSON that a page may load. In a build all count, since it may compute their names."""
        is_build = self.site.parts == self.project.layout.build
        scripts = (path for path in self.documents if self.site.extensions[path] in (*formats.SCRIPTS, ".json"))
        return [path for path in scripts if is_build or path in self.reach.loaded]

    def traits(self, media: Media) -> traits.Traits:
        """Empty for an item's file, which these tools wrote, and for a file that cannot be examined."""
        if not media.is_rendition:
            with self.inventory.examining(media.path), suppress(FileNotFoundError), self.site.open(media.path) as file:
                return traits.of_clip(file) if media.holds.startswith("video/") else traits.of_picture(file)
        return traits.Traits()

    def problem(self, code: str, paths: Iterable[str], fix: str, is_mild: bool = False) -> Problem:
        return Problem(code, [self.site.in_project(path) for path in paths], fix, is_mild)
