"""Installs one selection as its provider serves it."""

from provider_mcp.core.concurrency import Progress, in_thread
from provider_mcp.core.errors import Refusal
from provider_mcp.items.remote import decode, look
from provider_mcp.items.runtime import Runtime
from provider_mcp.media import mp4
from provider_mcp.sources.library import Want
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.store import content, installer, paths
from provider_mcp.store.project import open_project
from provider_mcp.store.records import Record, Stored
from provider_mcp.store.staging import Staged


async def download(runtime: Runtime, token: str, slug: str, path: str, max_width: int, progress: Progress) -> Stored:
    selection = runtime.library.selections.verify(token)
    with open_project(runtime.settings.project_path(slug)) as project:
        parts = paths.new_asset(path, project.layout.assets, "relative_path")
        endings = content.DOWNLOADABLE[selection.kind]
        if content.extension(parts[-1]) not in endings:
            raise Refusal(f"relative_path must have the extension {' or '.join(endings)} for a {selection.kind}.")
        media_type = content.MEDIA_TYPES[content.extension(parts[-1])]
        offer = await runtime.library.offer(selection, Want(max_width, media_type))

        def same(record: Record) -> bool:
            return record.origin_key == selection.stock_key and record.source_url in offer.urls and not record.recipe

        if earlier := await in_thread(installer.earlier_install, project, parts, same):
            return earlier
        if selection.kind == "photo":
            runtime.workers.warm(decode.measure)
        with Staged(project, parts[:-1]) as staged:
            origin, found = await offer.fetch(staged.file, progress)
            if found != media_type:
                raise Refusal(
                    f"{PROVIDERS[selection.provider].title} sent the type {found}, which does not match the extension. "
                    f"Repeat the call with a relative_path that ends in {content.SOURCE_ENDINGS[found]}."
                )
            if selection.kind == "photo":
                width, height = await runtime.workers.quick.run(decode.measure, staged.file)
            else:
                width, height = await in_thread(mp4.measure, staged.file)
            its_look = await runtime.workers.quick.run(look.look_of, staged.file)

            def commit() -> Stored:
                digests = content.digests(staged.file)
                record = installer.new_record(origin, parts, digests, width=width, height=height, look=its_look)
                return installer.install(project, parts, staged, record, same)

            return await in_thread(commit)
