"""Turns one selection into installed renditions and their markup."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items.workshop import Workshop
from provider_mcp.media import mp4, plan
from provider_mcp.media.cut import Focus
from provider_mcp.media.plan import Clip, Role, Size
from provider_mcp.site import attribution, markup
from provider_mcp.sources.library import Want
from provider_mcp.sources.selection import Selection
from provider_mcp.sources.source import Media
from provider_mcp.store import content, installer, paths
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import Origin, Recipe, Record, Stored
from provider_mcp.store.staging import Staged
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.media import photo, video
else:
    photo = Remote("provider_mcp.media.photo")
    video = Remote("provider_mcp.media.video")


@dataclass(frozen=True)
class Request:
    selection: Selection
    stem: Parts
    role: Role
    focus: Focus
    alt: str | None

    def output(self, ending: str, recipe: Recipe, **facts: Any) -> "Output":
        parts = (*self.stem[:-1], self.stem[-1] + ending)
        return Output(parts, {"tool": "site_add_media", **recipe}, facts)


class Output(NamedTuple):
    parts: Parts
    recipe: Recipe
    facts: dict[str, Any]  # Further fields of its record.


class Added(NamedTuple):
    html: str
    credit_html: str
    trimmed_to_seconds: float | None


def stem_of(name: str) -> Parts:
    """`hero`, `hero.jpg` and `site/assets/hero` all mean the same."""
    bare = re.sub(r"^(site/)?assets/", "", name)
    if content.extension(bare) in content.MEDIA_TYPES:
        bare = bare.rpartition(".")[0]
    if bare.startswith("/") or ".." in bare.split("/"):
        raise Refusal('name must be a plain name such as hero or gallery/lake, with no "..".')
    return paths.new_asset(f"site/assets/{bare}", "name")


class _PhotoJob:
    def __init__(self, photo: Media, request: Request) -> None:
        self._request = request
        width = min(plan.width_to_fetch(Size(photo.width, photo.height), request.role), photo.width)
        fetched = Size(width, max(1, round(photo.height * width / photo.width)))
        self.expected = self._outputs(plan.sizes(fetched, request.role))
        self.most_files = len(plan.WIDTHS[request.role])

    async def render(self, workshop: Workshop, origin: Origin, *files: BinaryIO) -> list[Output]:
        role, focus, xmp = self._request.role, self._request.focus, attribution.xmp(origin)
        return self._outputs(await workshop.workers.photos.run(photo.render, *files, role=role, focus=focus, xmp=xmp))

    def html(self, records: list[Record], alt: str) -> str:
        return markup.image(records, self._request.role, alt)

    def _outputs(self, sizes: list[Size]) -> list[Output]:
        role = self._request.role
        # The recipe names what shapes the pixels, so a hero and a content photo share their files.
        recipe: Recipe = {"format": "jpeg" if role == "social" else "webp"}
        if role in plan.ASPECTS:
            recipe |= {"crop": role, "focus": list(self._request.focus)}
        ending = "jpg" if role == "social" else "webp"
        return [
            self._request.output(f"-{size.width}.{ending}", recipe | {"width": size.width}, **size._asdict())
            for size in sizes
        ]


class _VideoJob:
    most_files = 2

    def __init__(self, request: Request) -> None:
        if request.role == "social":
            raise Refusal("The social role is for photos. Give this video another role.")
        self._request = request
        self.expected = self._outputs(Clip(Size(0, 0), None))

    async def render(self, workshop: Workshop, origin: Origin, *files: BinaryIO) -> list[Output]:
        await in_thread(mp4.measure, files[0])
        credit, xmp = origin.attribution_text, attribution.xmp(origin)
        return self._outputs(await workshop.workers.videos.run(video.render, *files, credit=credit, xmp=xmp))

    def html(self, records: list[Record], alt: str) -> str:
        return markup.video(records[0], records[1], alt)

    def _outputs(self, clip: Clip) -> list[Output]:
        size = clip.size._asdict()
        return [
            self._request.output(".mp4", {"format": "h264"}, **size, trimmed_to_seconds=clip.trimmed_to_seconds),
            self._request.output("-poster.webp", {"format": "webp", "frame": 0}, **size),
        ]


async def add(workshop: Workshop, project: Folder, request: Request) -> Added:
    def width(full_width: int, full_height: int) -> int:
        return plan.width_to_fetch(Size(full_width, full_height), request.role)

    is_photo = request.selection.kind == "photo"
    offer = await workshop.stock.offer(request.selection, Want(width if is_photo else plan.VIDEO_WIDTH))
    job = _PhotoJob(offer.media, request) if is_photo else _VideoJob(request)

    def same_as(output: Output) -> installer.Same:
        return lambda record: request.selection.is_in(record) and record.recipe == output.recipe

    found = await in_thread(installer.survey, project, [(each.parts, same_as(each)) for each in job.expected])
    if not all(found):
        workshop.workers.warm(photo.render if is_photo else video.render)
        with ExitStack() as files:
            original = files.enter_context(Staged(project, request.stem[:-1])).file
            origin, _ = await offer.fetch(original)
            staged = [files.enter_context(Staged(project, request.stem[:-1])) for _ in range(job.most_files)]
            outputs = await job.render(workshop, origin, original, *(each.file for each in staged))

            def commit() -> list[Stored]:
                parent, assets = content.digests(original).blake3, []
                for output, each in zip(outputs, staged, strict=False):
                    facts = {"derived_from": parent, "recipe": output.recipe, **output.facts}
                    record = installer.new_record(origin, output.parts, content.digests(each.file), **facts)
                    assets.append(installer.NewAsset(output.parts, each, record, same_as(output)))
                return installer.install(project, assets)

            found = list(await in_thread(commit))
    records = [stored.record for stored in found if stored]
    html = job.html(records, offer.alt if request.alt is None else request.alt)
    return Added(html, attribution.credit_html(records[0]), records[0].trimmed_to_seconds)
