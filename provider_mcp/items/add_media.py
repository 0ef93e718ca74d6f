"""Turns one selection into installed renditions and their markup."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple
from urllib.parse import unquote

from provider_mcp.core.concurrency import in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.core.text import clean
from provider_mcp.items import stock
from provider_mcp.media import mp4, plan
from provider_mcp.media.cut import Focus
from provider_mcp.media.plan import Clip, Role, Size
from provider_mcp.site import attribution, markup
from provider_mcp.sources.pexels import Photo, Video
from provider_mcp.sources.pexels_media import Source, files_within, photo_source, video_sources
from provider_mcp.sources.selection import Selection
from provider_mcp.store import content, installer, paths
from provider_mcp.store.folder import Folder
from provider_mcp.store.paths import Parts
from provider_mcp.store.records import Origin, Recipe, Record, Stored
from provider_mcp.store.staging import Staged
from provider_mcp.tools.services import Services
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
    def __init__(self, photo: Photo, request: Request) -> None:
        self._request = request
        self.alt = photo.alt or ""
        size = Size(photo.width, photo.height)
        width = min(plan.width_to_fetch(size, request.role), photo.width)
        # A PNG may be transparent. If it is too large as one, it is a photograph.
        types = ["image/png", "image/jpeg"] if photo.src.original.lower().endswith(".png") else ["image/jpeg"]
        self.sources = [photo_source(photo, width, media_type) for media_type in types]
        fetched = Size(width, max(1, round(photo.height * width / photo.width)))
        self.expected = self._outputs(plan.sizes(fetched, request.role))
        self.most_files = len(plan.WIDTHS[request.role])

    async def render(self, services: Services, origin: Origin, *files: BinaryIO) -> list[Output]:
        role, focus, xmp = self._request.role, self._request.focus, attribution.xmp(origin)
        return self._outputs(await services.workers.photos.run(photo.render, *files, role=role, focus=focus, xmp=xmp))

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

    def __init__(self, video: Video, request: Request, cap: int) -> None:
        if request.role == "social":
            raise Refusal("The social role is for photos. Give this video another role.")
        self._request = request
        # Pexels has no text for a video but the words in its page's address.
        self.alt = clean(re.sub(r"-?\d+$", "", unquote(video.url).rstrip("/").rpartition("/")[2]).replace("-", " "))
        self.alt = self.alt[:1].upper() + self.alt[1:]
        # Best is a file that needs no scaling. For a portrait, 720x1280 is as sharp as a landscape's 1280x720.
        files = files_within(video, cap)
        fitting = (file for file in files if file.width <= plan.VIDEO_WIDTH and file.height <= 1440)
        self.sources: list[Source] = video_sources(video, next(fitting, files[-1]).width, cap)
        self.expected = self._outputs(Clip(Size(0, 0), None))

    async def render(self, services: Services, origin: Origin, *files: BinaryIO) -> list[Output]:
        await in_thread(mp4.measure, files[0])
        credit, xmp = origin.attribution_text, attribution.xmp(origin)
        return self._outputs(await services.workers.videos.run(video.render, *files, credit=credit, xmp=xmp))

    def html(self, records: list[Record], alt: str) -> str:
        return markup.video(records[0], records[1], alt)

    def _outputs(self, clip: Clip) -> list[Output]:
        size = clip.size._asdict()
        return [
            self._request.output(".mp4", {"format": "h264"}, **size, trimmed_to_seconds=clip.trimmed_to_seconds),
            self._request.output("-poster.webp", {"format": "webp", "frame": 0}, **size),
        ]


async def add(services: Services, project: Folder, request: Request) -> Added:
    media, query = await services.pexels.selected(request.selection)
    cap = stock.byte_cap(services, media)
    job = _PhotoJob(media, request) if isinstance(media, Photo) else _VideoJob(media, request, cap)

    def same_as(output: Output) -> installer.Same:
        return lambda record: stock.is_of(record, media) and record.recipe == output.recipe

    found = await in_thread(installer.survey, project, [(each.parts, same_as(each)) for each in job.expected])
    if not all(found):
        services.workers.warm(photo.render if isinstance(media, Photo) else video.render)
        with ExitStack() as files:
            original = files.enter_context(Staged(project, request.stem[:-1])).file
            source, _ = await stock.fetch(services, media, job.sources, original)
            origin = stock.origin_of(media, query, source)
            staged = [files.enter_context(Staged(project, request.stem[:-1])) for _ in range(job.most_files)]
            outputs = await job.render(services, origin, original, *(each.file for each in staged))

            def commit() -> list[Stored]:
                parent, assets = content.digests(original).blake3, []
                for output, each in zip(outputs, staged, strict=False):
                    facts = {"derived_from": parent, "recipe": output.recipe, **output.facts}
                    record = installer.new_record(origin, output.parts, content.digests(each.file), **facts)
                    assets.append(installer.NewAsset(output.parts, each, record, same_as(output)))
                return installer.install(project, assets)

            found = list(await in_thread(commit))
    records = [stored.record for stored in found if stored]
    html = job.html(records, job.alt if request.alt is None else request.alt)
    return Added(html, attribution.credit_html(records[0]), records[0].trimmed_to_seconds)
