"""The tool that adds and replaces a site's items."""

import asyncio
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, WrapValidator, model_validator

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean, listed, one_note
from provider_mcp.items import presentation
from provider_mcp.items.add import Added, add
from provider_mcp.items.item import Item, name_in, plain_name, words_of
from provider_mcp.items.request import AUTO, Request
from provider_mcp.media.cut import Format, Role, TextAdvice
from provider_mcp.site.markup.element import write
from provider_mcp.sources.registry import MARKS
from provider_mcp.store import paths
from provider_mcp.store.layout import Layout
from provider_mcp.store.project import open_project
from provider_mcp.tools.arguments import (
    Arguments,
    InProject,
    Listed,
    Lower,
    MayBeEmpty,
    Name,
    ProjectPath,
    SiteUrl,
    Token,
)
from provider_mcp.tools.batch import Batch
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services

WAIT_SECONDS = 50.0  # Less than the call's deadline, so that every item is reported.
MOST_OBLONG = 10
_NOT_ARGUMENTS = {"name", "download_token", "source", "replace", "own"}  # A Request has fields of its own for these.


def _or_words(*words: str) -> WrapValidator:
    def check(value: Any, validate: Any) -> Any:
        return word if isinstance(value, str) and (word := value.strip().lower()) in words else validate(value)

    return WrapValidator(check)


def _aspect(text: str) -> tuple[float, float]:
    sides = re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?) *[:/x×] *(\d{1,6}(?:\.\d{1,6})?)", text.lower(), re.ASCII)
    if not sides:
        raise ValueError("must be width and height, as in 16:9")
    width, height = map(float, sides.groups())
    if not 0 < max(width, height) <= MOST_OBLONG * min(width, height):
        raise ValueError(f"must be between 1:{MOST_OBLONG} and {MOST_OBLONG}:1")
    return width, height


def _fractions(count: int, wording: str) -> WrapValidator:
    def check(value: Any, validate: Any) -> Any:
        with suppress(ValidationError):
            numbers = tuple(validate(value))
            is_empty_box = len(numbers) == 4 and (numbers[0] >= numbers[2] or numbers[1] >= numbers[3])
            if len(numbers) == count and not is_empty_box:
                return numbers
        raise ValueError(f"must be {wording}")

    return WrapValidator(check)


def _rotation(degrees: int) -> int | str:
    if degrees % 90:
        raise ValueError("must be 90, 180 or 270")
    return degrees % 360 or AUTO


def _page(written: str) -> str:
    path = written.removeprefix("/")
    path += "index.html" * (not path or path.endswith("/"))
    if ".." in path.split("/") or "://" in path or "." not in path.rpartition("/")[2].strip("."):
        raise ValueError("must be a file's path from the site's root, as in menu/index.html")
    return "/".join(paths.in_project(path, None, "page"))


Aspect = Annotated[str, Field(max_length=40), AfterValidator(_aspect)]
Line = Annotated[str, Field(max_length=300), AfterValidator(lambda text: clean(text, 300)), MayBeEmpty]
Fractions = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Listed]
Point = Annotated[Fractions, _fractions(2, "[x, y], each from 0 to 1, as in [0.5, 0.2] for the top")]
Box = Annotated[Fractions, _fractions(4, "[left, top, right, bottom] from 0 to 1, as in [0, 0, 0.5, 1] for the left")]


class ItemArguments(Arguments):
    name: Annotated[Name, Field(description="File name without extension, e.g. hero")]
    download_token: Token | None = None
    source: ProjectPath | None = Field(None, description="Or a project file (inbox/IMG_1.HEIC), or an item's name")
    role: Annotated[Role, Lower] | None = Field(
        None, description="Default content. card is 4:3; social a 1200x630 og:image; scrub a video for scrolling"
    )
    alt: Line | None = None
    credit: Line | None = Field(None, description="Words to credit a file with")
    own: bool = Field(False, description="The file is the owner's, whatever stock it resembles")
    replace: bool = Field(False, description="Change the item of this name; with no source, cut it again")
    aspect: Annotated[Aspect, _or_words(AUTO)] | None = Field(None, description="W:H")
    phone_aspect: Annotated[Aspect, _or_words(AUTO, "none")] | None = Field(None, description="W:H or none; hero 3:4")
    focus: Annotated[Point, _or_words(AUTO)] | None = Field(None, description="[x, y] to keep; default faces")
    crop: Annotated[Box, _or_words(AUTO)] | None = Field(None, description="[left, top, right, bottom] to use")
    rotate: Annotated[int, AfterValidator(_rotation), _or_words(AUTO)] | None = Field(None, description="90, 180, 270")
    format: Annotated[Format, Lower] | None = None
    sizes: Line | None = None
    start_seconds: float | None = Field(None, ge=0)
    duration_seconds: Annotated[float, Field(gt=0), _or_words(AUTO)] | None = None
    sound: bool | None = Field(None, description="A clip keeps its sound, and has controls")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.download_token and self.source:
            raise ValueError("takes a download_token or a source, not both")
        if not (self.download_token or self.source or self.replace):
            raise ValueError("needs a download_token or a source, or replace: true to cut an item again")
        return self


class Add(InProject):
    items: Annotated[list[ItemArguments], Field(min_length=1, max_length=12), Listed]
    page: Annotated[ProjectPath, AfterValidator(_page)] | None = Field(
        None, description="The page the HTML is for, e.g. menu/index.html"
    )
    site_url: SiteUrl | None = Field(None, description="Public address, for og:image")
    markup: Annotated[Literal["html", "jsx", "none"], Lower] = Field("html", description="none if pages use media:NAME")


class Outcome(Model):
    name: str
    status: Literal["added", "working", "failed"]
    html: str | None = None
    credit_html: str | None = None
    text: TextAdvice | None = None
    note: str | None = None
    error: str | None = None


@tool("Add photos and video to a site", writes=True, destructive=True, open_world=True)
async def site_add_media(given: Add, services: Services, progress: Progress) -> Result:
    """Add or replace up to 12 photos, logos and videos in a website, from the owner's files or stock: crops,
    resizes and converts them, and returns markup and credits. Safe to repeat."""
    runtime, path = services.runtime, services.settings.project_path(given.project_slug)
    with open_project(path) as project:  # A missing project fails the call, and not each item.
        layout = project.layout
    if given.page:
        given.page = given.page.removeprefix("".join(f"{name}/" for name in layout.site))
    give_up = None if services.one_call else asyncio.get_running_loop().time() + WAIT_SECONDS
    names = [name_in(layout, each.name) or each.name.rpartition(".")[0] for each in given.items]
    claimed: dict[Item, Request] = {}
    finished = 0

    async def one(number: int, item: ItemArguments) -> Outcome:
        nonlocal finished
        try:
            request = Request(
                name=plain_name(layout, item.name),
                source=item.source,
                selection=runtime.library.selections.verify(item.download_token) if item.download_token else None,
                replace=item.replace,
                own=item.own,
                arguments={name: value for name, value in item if value is not None and name not in _NOT_ARGUMENTS},
                has_namesakes=names.count(names[number]) > 1,
            )
            subject = path, request.name, names[:number].count(names[number])
            async with asyncio.timeout_at(give_up):
                added = await runtime.jobs.join(subject, request.key, lambda: add(runtime, path, request, claimed))
            outcome = _outcome(clean(item.name), request, added, given, layout)
        except TimeoutError:
            return Outcome(name=clean(item.name), status="working")
        except Exception as failure:
            outcome = Outcome(name=clean(item.name), status="failed", error=f"Error: {describe(failure)}")
        finished += 1
        await progress(finished, len(given.items), f"{outcome.name}: {outcome.status}")
        return outcome

    outcomes = await asyncio.gather(*(one(number, item) for number, item in enumerate(given.items)))
    notes = []
    if any(each.status == "working" for each in outcomes):
        notes.append("Work goes on: repeat this call to get the items that are still working.")
    if any(each.html and not each.html.startswith(("<meta", "<link")) for each in outcomes):
        notes.append("Style with max-width:100%;height:auto.")
    if given.markup == "none":
        notes.append("Use media:NAME in pages, then call site_update_pages.")
    if any(each.credit_html for each in outcomes):
        notes.append("Show each creditHtml on a page.")
    return Batch[Outcome].of(outcomes, notes)


def _outcome(name: str, request: Request, added: Added, given: Add, layout: Layout) -> Outcome:
    version = added.version
    notes = [
        *_replacement_notes(request.name, added, given, layout),
        *_source_notes(request, added),
        version.rendered.note,
    ]
    outcome = Outcome(name=name, status="added", text=version.rendered.text)
    if given.markup != "none":
        elements = presentation.elements(layout, request.name, version, given.page or "", given.site_url)
        outcome.html = write(elements, given.markup)
        outcome.credit_html = presentation.credit_markup(version, given.markup)
        if version.kind == "social" and not (given.site_url or layout.url):
            notes.append("og:image must be absolute: give site_url.")
    outcome.note = one_note(notes)
    return outcome


def _replacement_notes(name: str, added: Added, given: Add, layout: Layout) -> Iterator[str]:
    if added.undo:
        yield f'To undo, replace it with source "{added.undo}".'
    if added.replaced and added.replaced.origins[0].is_stock and added.version.origins[0].basis == "own":
        yield "Any other item of this file keeps the stock's credit until you replace it too."
    if given.markup == "none":  # Then site_update_pages writes the pages and their credits.
        return
    yield added.outdated.note if added.outdated else ""
    if outdated := added.outdated and added.outdated.of(name):
        yield f"Its files changed: call site_update_pages, or paste the new html into {listed(outdated)}."
        folders = {posixpath.dirname(page) for page in outdated}
        if layout.build is None and folders != {posixpath.dirname(given.page or "")}:
            yield "For the URLs of a page in another folder, repeat this call with it as page."
    if added.replaced and (dropped := added.replaced.credits_owed - added.version.credits_owed):
        yield f"Remove the old credit unless another item needs it: {clean('; '.join(sorted(dropped)), 120)}."


def _source_notes(request: Request, added: Added) -> Iterator[str]:
    version, origin = added.version, added.version.origins[0]
    needs_alt = "alt" not in request.arguments and version.kind != "icon"
    if needs_alt and not origin.is_stock and version.alt == words_of(request.name):
        yield "Its name stands in for alt: say what it shows."
    if version.rendered.trimmed_to_seconds is not None:
        yield f"Trimmed to its first {version.rendered.trimmed_to_seconds:g} seconds to fit the size limit."
    if origin.basis == "look" and request.source:
        yield f"It shows recorded stock ({clean(origin.attribution_text)}). If it does not, replace it with own: true."
    if version.credits_owed or origin.basis == "own":
        return
    if added.credit_inside:
        yield f'The file says "{clean(added.credit_inside, 120)}". If that is owed, give it as credit, with replace.'
        return
    for marks in MARKS:
        if re.fullmatch(marks.download_name, (request.source or "").rpartition("/")[2], re.IGNORECASE):
            yield f"The file is named as {marks.title} names downloads. If it is stock, give it a credit."
