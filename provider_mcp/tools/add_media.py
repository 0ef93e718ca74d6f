"""The tool that adds and replaces a site's items."""

import asyncio
import posixpath
import re
from collections import Counter
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, WrapValidator, model_validator

from provider_mcp.core.concurrency import Progress
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.models import Model, Result
from provider_mcp.core.text import clean, listed
from provider_mcp.items import presentation
from provider_mcp.items.add import Added, add_in_turn
from provider_mcp.items.item import plain_name, words_of
from provider_mcp.items.request import AUTO, Request
from provider_mcp.media.cut import Format, Role, TextAdvice
from provider_mcp.sources.registry import MARKS
from provider_mcp.store import paths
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

WAIT_SECONDS = 50.0  # Short of the call's deadline, so that every item is reported.
MOST_OBLONG = 10
_SHAPING = "role", "aspect", "phone_aspect", "focus", "format", "sizes", "start_seconds", "duration_seconds"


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


def _point(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("must be [x, y], each from 0 to 1, as in [0.5, 0.2] for the top") from None


def _page(written: str) -> str:
    path = written.removeprefix("/").removeprefix("site/")
    path += "index.html" * (not path or path.endswith("/"))
    if ".." in path.split("/") or "://" in path or "." not in path.rpartition("/")[2].strip("."):
        raise ValueError("must be a file's path from site/, as in menu/index.html")
    return "/".join(paths.in_project(path, None, "page"))


Aspect = Annotated[str, Field(max_length=40), AfterValidator(_aspect)]
Line = Annotated[str, Field(max_length=300), AfterValidator(lambda text: clean(text, 300)), MayBeEmpty]
Point = Annotated[
    list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=2, max_length=2), Listed, WrapValidator(_point)
]


class Item(Arguments):
    name: Annotated[Name, Field(description="File name without extension, e.g. hero")]
    download_token: Token | None = None
    source: ProjectPath | None = Field(None, description="Or a project file (inbox/IMG_1.HEIC), or an item's name")
    role: Annotated[Role, Lower] | None = Field(
        None, description="Default content. card is 4:3; social a 1200x630 og:image; scrub a video for scrolling"
    )
    alt: Line | None = None
    credit: Line | None = Field(None, description="Words to credit a file with")
    replace: bool = Field(False, description="Change the item of this name; with no source, cut it again")
    aspect: Annotated[Aspect, _or_words(AUTO)] | None = Field(None, description="W:H")
    phone_aspect: Annotated[Aspect, _or_words(AUTO, "none")] | None = Field(None, description="W:H or none; hero 3:4")
    focus: Annotated[Point, AfterValidator(tuple), _or_words(AUTO)] | None = Field(
        None, description="[x, y] to keep; default faces"
    )
    format: Annotated[Format, Lower] | None = None
    sizes: Line | None = None
    start_seconds: float | None = Field(None, ge=0)
    duration_seconds: Annotated[float, Field(gt=0), _or_words(AUTO)] | None = None

    @model_validator(mode="after")
    def _one_source(self) -> "Item":
        if self.download_token and self.source:
            raise ValueError("takes a download_token or a source, not both")
        if not (self.download_token or self.source or self.replace):
            raise ValueError("needs a download_token or a source, or replace: true to cut an item again")
        return self


class Add(InProject):
    items: Annotated[list[Item], Field(min_length=1, max_length=12), Listed]
    page: Annotated[ProjectPath, AfterValidator(_page)] | None = Field(
        None, description="The page the HTML is for, e.g. menu/index.html"
    )
    site_url: SiteUrl | None = Field(None, description="Public address, for og:image")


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
    resizes and converts them into site/assets, and returns HTML and credits to paste. Safe to repeat."""
    runtime, slug = services.runtime, given.project_slug
    with open_project(runtime.settings.project_path(slug)):
        pass  # A missing project fails the call, and not each item.
    give_up = None if services.one_call else asyncio.get_running_loop().time() + WAIT_SECONDS
    claimed: dict[object, Request] = {}
    names: Counter[str] = Counter()
    for each in given.items:
        with suppress(Refusal):
            names[plain_name(each.name)] += 1
    finished = 0

    async def one(item: Item) -> Outcome:
        nonlocal finished
        name = clean(item.name)
        try:
            selection = runtime.stock.verify(item.download_token) if item.download_token else None
            shaping = {field: value for field in _SHAPING if (value := getattr(item, field)) is not None}
            plain = plain_name(item.name)
            request = Request(
                plain, selection, item.source, item.replace, item.credit, item.alt, shaping, names[plain] > 1
            )
            if claimed.setdefault((plain, request.likely_family), request) != request:
                raise Refusal("An earlier item in this call has the same name. Choose another name.")
            async with asyncio.timeout_at(give_up):
                outcome = _added(name, request, await add_in_turn(runtime, services.jobs, slug, request), given)
        except TimeoutError:
            return Outcome(name=name, status="working")
        except Exception as failure:
            outcome = Outcome(name=name, status="failed", error=f"Error: {describe(failure)}")
        finished += 1
        await progress(finished, len(given.items), f"{name}: {outcome.status}")
        return outcome

    outcomes = await asyncio.gather(*map(one, given.items))
    notes = []
    if any(each.status == "working" for each in outcomes):
        notes.append("Work goes on: repeat this call to get the items that are still working.")
    if any(each.html and not each.html.startswith("<meta") for each in outcomes):
        notes.append("Style with max-width:100%;height:auto.")
    if any(each.credit_html for each in outcomes):
        notes.append("Show each creditHtml on a page.")
    return Batch[Outcome].of(outcomes, notes)


def _added(name: str, request: Request, added: Added, given: Add) -> Outcome:
    item, notes = added.item, []
    if added.outdated:
        notes.append(f"Its files or shape changed: paste the new html into {listed(added.outdated)}.")
        if {posixpath.dirname(page) for page in added.outdated} - {posixpath.dirname(given.page or "")}:
            notes.append("For the URLs of a page in another folder, repeat this call with it as page.")
    if request.alt is None and not item.origins[0].is_stock and item.alt == words_of(request.name):
        notes.append("Its name stands in for alt: say what it shows.")
    if added.former_credit:
        notes.append(f"Remove the old credit unless another item needs it: {clean(added.former_credit, 120)}.")
    if item.family == "social" and not given.site_url:
        notes.append("og:image must be absolute: give site_url.")
    if item.rendered.trimmed_to_seconds is not None:
        notes.append(f"Trimmed to its first {item.rendered.trimmed_to_seconds:g} seconds to fit the size limit.")
    if added.unclaimed_credit:
        notes.append(
            f'The file says "{clean(added.unclaimed_credit, 120)}". If that is owed, give it as credit, with replace.'
        )
    elif request.source and not item.origins[0].attribution_text:
        file_name = request.source.rpartition("/")[2]
        for marks in MARKS:
            if re.fullmatch(marks.download_name, file_name, re.IGNORECASE):
                notes.append(f"The file is named as {marks.title} names downloads. If it is stock, give it a credit.")
    return Outcome(
        name=name,
        status="added",
        html=presentation.html(request.name, item, given.page or "index.html", given.site_url),
        credit_html=presentation.credit_html(item),
        text=item.rendered.text,
        note=" ".join(filter(None, [*notes, item.rendered.note])) or None,
    )
