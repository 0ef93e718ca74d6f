"""The tools that list and remove a site's items."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean, listed, one_note
from provider_mcp.items import inbox, presentation
from provider_mcp.items.history import History, all_histories
from provider_mcp.items.item import plain_name
from provider_mcp.items.originals import kept_at
from provider_mcp.items.remove import remove
from provider_mcp.items.runtime import Runtime
from provider_mcp.items.uses import ADDRESS, Uses, find_uses
from provider_mcp.items.version import Version
from provider_mcp.media.cut import Role
from provider_mcp.site.markup.element import write
from provider_mcp.store.paths import Parts, show
from provider_mcp.store.project import Project, open_project
from provider_mcp.store.records import Medium
from provider_mcp.tools.arguments import InProject, Listed, Name, ProjectPath
from provider_mcp.tools.batch import Batch
from provider_mcp.tools.definition import tool
from provider_mcp.tools.inbox import list_folder
from provider_mcp.tools.listing import IN_A_LIST, ON_A_SHEET, File, Listing, first
from provider_mcp.tools.services import Services

_PAGES_OF_MANY, _PAGES_OF_ONE, _MOST_NAMES = 6, 60, 40


class ListRequest(InProject):
    name: Name | None = Field(None, description="One item, with its files and HTML")
    folder: ProjectPath | None = Field(None, description="Or the owner's files in a folder and below, e.g. inbox")
    preview: bool = Field(False, description="Adds a contact sheet")
    skip: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if self.name and self.folder:
            raise ValueError("give name or folder, not both")
        return self


class Described(Model):
    name: str
    role: Role
    kind: Medium
    source: str
    attribution_text: str | None
    page_url: str | None
    used_on: list[str]
    removed: bool | None = None
    files: list[File] | None = None
    original: str | None = None
    earlier_originals: list[str] | None = None
    html: str | None = None
    credit_html: str | None = None


class Items(Listing):
    listing = "items"

    items: list[Described]
    removed: list[str] | None


@tool("List a site's photos and video")
async def site_list_media(given: ListRequest, services: Services, progress: Progress) -> Result:
    """See which photos and videos a website has, their credits and the pages that use them; or look at the
    owner's files in a folder. Start here to revise a site."""
    with open_project(services.settings.project_path(given.project_slug), needs_site=not given.folder) as project:
        if given.folder:
            return await list_folder(
                services.runtime, project, given.folder, given.skip, given.preview, services.one_call
            )
        return await _items(given, services.runtime, project)


async def _items(given: ListRequest, runtime: Runtime, project: Project) -> Items:
    faults: list[Refusal] = []
    if given.name:
        histories = [await in_thread(History, project, plain_name(project.layout, given.name))]
        if not histories[0].present:
            raise Refusal(f"There is no item named {histories[0].name}. Leave name out to see them all.")
    else:
        histories, faults = await in_thread(all_histories, project)
    found = [(each, version) for each in histories for version in each.present if given.name or each.is_live(version)]
    shown = found[given.skip : given.skip + (ON_A_SHEET if given.preview else IN_A_LIST)]
    files = [(history.name, ending) for history, version in shown for ending in (ADDRESS, *version.digests)]
    uses = await find_uses(runtime, project, files)
    removed = [each.name for each in histories if not (given.name or any(map(each.is_live, each.present)))]
    notes = [*map(str, faults[:1]), uses.note]
    with project.nearest(assets := project.layout.assets) as nearest:
        if removed and nearest.parts != assets:
            notes.append(f"{show(assets)}/ does not exist. If neural-labs.toml changed, move the items' files there.")
    result = Items(
        items=[_described(history, version, uses, in_full=bool(given.name)) for history, version in shown],
        removed=first(removed, _MOST_NAMES) or None,
        note=one_note(notes),
    )
    shown = shown[: result.fit(given.skip, len(found))]
    if given.preview and shown:
        sheet = await inbox.sheet_of(
            runtime, project, [(history.name, _tile(history, each)) for history, each in shown]
        )
        result.sheet, result.jpeg = str(sheet.path), sheet.jpeg
    return result


def _tile(history: History, version: Version) -> Parts | None:
    """The smallest of an item's pictures that the site holds."""
    pictures = (file for file in version.rendered.files if file.slot in ("main", "poster"))
    return next((history.file(file.ending) for file in pictures if file.ending in history.ours), None)


def _described(history: History, version: Version, uses: Uses, in_full: bool) -> Described:
    name, project = history.name, history.project
    described = Described(
        name=name,
        role=version.cut.role,
        kind=version.medium,
        source=clean(version.origins[0].provider),
        attribution_text=clean("; ".join(each.attribution_text for each in version.origins), 300) or None,
        page_url=version.origins[0].page_url,
        used_on=first(uses.of(name, (ADDRESS, *version.digests)), _PAGES_OF_ONE if in_full else _PAGES_OF_MANY),
    )
    if in_full:
        described.removed = None if history.is_live(version) else True
        described.files = [
            File(
                path="/".join(history.file(file.ending)), width=file.width, height=file.height, bytes=held.stat.st_size
            )
            for file in version.files
            if (held := history.ours.get(file.ending))
        ]
        described.original = "/".join(kept_at(project, version.original) or ()) or None
        other_kinds = {each.kind for each in history.present} - {version.kind}
        pictures = {source: each for source, each in history.pictures().items() if each.kind not in other_kinds}
        earlier = [source for source, each in pictures.items() if each.original != version.original]
        described.earlier_originals = earlier[::-1][:_MOST_NAMES] or None
        described.html = write(presentation.elements(project.layout, name, version))
        described.credit_html = presentation.credit_markup(version)
    return described


class Removal(InProject):
    names: Annotated[list[Name], Field(min_length=1, max_length=24), Listed]
    forget: bool = Field(False, description="Also delete their originals, for good")


class Removed(Model):
    name: str
    status: Literal["removed", "failed"]
    still_used_on: list[str] | None = None
    note: str | None = None
    error: str | None = None


@tool("Remove photos and video from a site", writes=True, destructive=True)
async def site_remove_media(given: Removal, services: Services, progress: Progress) -> Result:
    """Remove items' files from a website. site_add_media with the name as source brings one back."""
    runtime, outcomes = services.runtime, []
    gone: dict[str, tuple[Removed, list[Version]]] = {}
    with open_project(services.settings.project_path(given.project_slug)) as project:
        for written in given.names:
            outcomes.append(outcome := Removed(name=clean(written), status="removed"))
            try:
                async with runtime.jobs.turn((project.path, name := plain_name(project.layout, written))):
                    versions, sharers = await in_thread(remove, project, name, given.forget)
            except (Refusal, OSError) as failure:
                outcome.status, outcome.error = "failed", f"Error: {describe(failure)}"
                continue
            gone[name] = outcome, versions
            outcome.note = one_note(_removal_notes(project, versions, sharers, given.forget))
        files = [(name, ending) for name in gone for each in gone[name][1] for ending in (ADDRESS, *each.digests)]
        try:
            uses = await find_uses(runtime, project, files)
        except Refusal as refusal:
            return Batch[Removed].of(outcomes, [f"Which pages use the removed files is not known: {refusal}"])
    for name, (outcome, _) in gone.items():
        outcome.still_used_on = first(uses.of(name), _PAGES_OF_ONE)
    notes = [uses.note]
    if any(version.credits_owed for _, versions in gone.values() for version in versions):
        notes.append("Their credits must go too: site_update_pages or site_media_credits gives those that are left.")
    return Batch[Removed].of(outcomes, notes)


def _removal_notes(project: Project, versions: list[Version], sharers: list[str], forget: bool) -> Iterator[str]:
    if len(versions) > 1:
        yield f"The name had {len(versions)} items: {listed([version.kind for version in versions])}."
    if sharers:
        yield f"An original stays for {listed(sharers)}, until that is forgotten too."
    if not forget and not all(kept_at(project, version.original) for version in versions):
        found_at = versions[0].origins[0].page_url or "the owner's file"
        yield f"It has no original, so it cannot be brought back but from {found_at}"
