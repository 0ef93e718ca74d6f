"""The tools that list and remove a site's items."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean
from provider_mcp.items import catalog, inbox, presentation
from provider_mcp.items.catalog import Held
from provider_mcp.items.commit import can_come_back, remove
from provider_mcp.items.history import History
from provider_mcp.items.item import Item, Kind, file_of, plain_name
from provider_mcp.items.uses import pages_by_item
from provider_mcp.media.cut import Role
from provider_mcp.store.folder import Folder
from provider_mcp.store.project import open_project
from provider_mcp.store.records import ORIGINALS
from provider_mcp.tools.arguments import InProject, Listed, Name, ProjectPath
from provider_mcp.tools.batch import Batch
from provider_mcp.tools.definition import tool
from provider_mcp.tools.inbox import list_folder
from provider_mcp.tools.listing import IN_A_LIST, ON_A_SHEET, File, Listing, first
from provider_mcp.tools.services import Services

_PAGES_OF_MANY, _PAGES_OF_ONE, _MOST_NAMES = 6, 60, 40


class ListRequest(InProject):
    name: Name | None = Field(None, description="One item, with its files and HTML")
    folder: ProjectPath | None = Field(None, description="Or the media files in a folder, e.g. inbox")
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
    kind: Kind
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
            return await list_folder(services.runtime, project, given.folder, given.skip, given.preview)
        return await _items(given, services, project)


async def _items(given: ListRequest, services: Services, project: Folder) -> Items:
    shown = slice(given.skip, given.skip + (ON_A_SHEET if given.preview else IN_A_LIST))
    faults: list[Refusal] = []
    if given.name:
        histories = [await in_thread(History, project, plain_name(given.name))]
        if not histories[0].items:
            raise Refusal(f"There is no item named {histories[0].name}. Leave name out to see them all.")
    else:
        histories, faults = await in_thread(catalog.histories, project)
    held = [Held(each, item) for each in histories for item in each.items if given.name or each.is_live(item)]
    named = [(history.name, item) for history, item in held[shown]]
    pages = await pages_by_item(services.runtime, given.project_slug, named)
    items = [_described(*each, used, bool(given.name)) for each, used in zip(held[shown], pages, strict=True)]
    removed = [each.name for each in histories if not (given.name or any(map(each.is_live, each.items)))]
    result = Items(items=items, removed=first(removed, _MOST_NAMES) or None, note=str(faults[0]) if faults else None)
    pictures = [(each.history.name, each.smallest_picture) for each in held[shown][: result.fit(given.skip, len(held))]]
    if given.preview and pictures:
        sheet = await inbox.sheet_of(services.runtime, project, pictures)
        result.sheet, result.jpeg = str(sheet.path), sheet.jpeg
    return result


def _described(history: History, item: Item, pages: list[str], whole: bool) -> Described:
    origin = item.origins[0]
    described = Described(
        name=history.name,
        role=item.cut.role,
        kind=item.kind,
        source=clean(origin.provider),
        attribution_text=clean("; ".join(each.attribution_text for each in item.origins), 300) or None,
        page_url=origin.page_url,
        used_on=first(pages, _PAGES_OF_ONE if whole else _PAGES_OF_MANY),
    )
    if whole:
        described.removed = None if history.is_live(item) else True
        described.files = [
            File(
                path="/".join(file_of(history.name, file.ending)),
                width=file.width,
                height=file.height,
                bytes=history.size(file.ending),
            )
            for file in item.files
            if file.ending in history.ours
        ]
        originals = dict.fromkeys(each.original for each in (item, *history.former) if each.original)
        kept = ["/".join((*ORIGINALS, name)) for name in originals]
        described.original = kept.pop(0) if item.original else None
        described.earlier_originals = kept[:3] or None
        described.html, described.credit_html = presentation.html(history.name, item), presentation.credit_html(item)
    return described


class Removal(InProject):
    names: Annotated[list[Name], Field(min_length=1, max_length=24), Listed]


class Removed(Model):
    name: str
    status: Literal["removed", "failed"]
    still_used_on: list[str] | None = None
    note: str | None = None
    error: str | None = None


@tool("Remove photos and video from a site", writes=True, destructive=True)
async def site_remove_media(given: Removal, services: Services, progress: Progress) -> Result:
    """Remove items' files from a website. site_add_media with the name as source brings one back."""
    outcomes, gone = [], []
    with open_project(services.settings.project_path(given.project_slug)) as project:
        for written in given.names:
            try:
                async with services.jobs.turn((given.project_slug, name := plain_name(written))):
                    items = await in_thread(remove, project, name)
            except (Refusal, OSError) as failure:
                outcomes.append(Removed(name=clean(written), status="failed", error=f"Error: {describe(failure)}"))
            else:
                outcomes.append(Removed(name=clean(written), status="removed"))
                if not all(can_come_back(project, item) for item in items):
                    found_at = items[0].origins[0].page_url or "the owner's file"
                    outcomes[-1].note = f"It has no original, so it cannot be brought back but from {found_at}"
                gone += [(outcomes[-1], name, item) for item in items]
    notes = []
    if any(item.origins[0].attribution_text for _, _, item in gone):
        notes.append("Also take their credits off the pages: site_media_credits gives those that are left.")
    try:
        pages = await pages_by_item(services.runtime, given.project_slug, [(name, item) for _, name, item in gone])
    except Refusal as refusal:
        notes.append(f"The files are removed, but which pages use them is not known: {refusal}")
    else:
        for outcome in outcomes:
            own = [used for (each, _, _), used in zip(gone, pages, strict=True) if each is outcome]
            outcome.still_used_on = first(sorted(set().union(*own)), _PAGES_OF_ONE) if own else None
    return Batch[Removed].of(outcomes, notes)
