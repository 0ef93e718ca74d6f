"""Installs one selection as Pexels serves it."""

from typing import TYPE_CHECKING

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items import stock
from provider_mcp.media import mp4
from provider_mcp.sources.pexels import Photo
from provider_mcp.sources.pexels_media import photo_source, video_sources
from provider_mcp.store import content, installer, paths
from provider_mcp.store.folder import open_project
from provider_mcp.store.records import Record, Stored
from provider_mcp.store.staging import Staged
from provider_mcp.tools.services import Services
from provider_mcp.workers.remote import Remote

if TYPE_CHECKING:
    from provider_mcp.media import decode
else:
    decode = Remote("provider_mcp.media.decode")


async def download(services: Services, token: str, slug: str, path: str, max_width: int, progress: Progress) -> Stored:
    selection = services.selections.verify(token)
    parts = paths.new_asset(path, "relative_path")
    endings = content.DOWNLOADABLE[selection.kind]
    if content.extension(parts[-1]) not in endings:
        raise Refusal(f"relative_path must have the extension {' or '.join(endings)} for a {selection.kind}.")
    media_type = content.MEDIA_TYPES[content.extension(parts[-1])]

    with open_project(services.settings.projects_root, slug) as project:
        media, query = await services.pexels.selected(selection)
        if isinstance(media, Photo):
            sources = [photo_source(media, max_width, media_type)]
        else:
            sources = video_sources(media, max_width, stock.byte_cap(services, media))

        def same(record: Record) -> bool:
            asked_for = any(record.source_url == source.url for source in sources)
            return stock.is_of(record, media) and asked_for and not record.recipe

        (earlier,) = await in_thread(installer.survey, project, [(parts, same)])
        if earlier:
            return earlier
        if isinstance(media, Photo):
            services.workers.warm(decode.measure)
        with Staged(project, parts[:-1]) as staged:
            source, found = await stock.fetch(services, media, sources, staged.file, progress)
            if found != media_type:
                ending = next(ending for ending in endings if content.MEDIA_TYPES[ending] == found)
                raise Refusal(
                    f"Pexels sent the type {found}, which does not match the extension. "
                    f"Repeat the call with a relative_path that ends in {ending}."
                )
            if isinstance(media, Photo):
                width, height = await services.workers.quick.run(decode.measure, staged.file)
            else:
                width, height = await in_thread(mp4.measure, staged.file)

            def commit() -> Stored:
                origin, digests = stock.origin_of(media, query, source), content.digests(staged.file)
                record = installer.new_record(origin, parts, digests, width=width, height=height)
                return installer.install(project, [installer.NewAsset(parts, staged, record, same)])[0]

            return await in_thread(commit)
