"""A small and a large call of every tool. No call repeats an earlier one, so each does its whole work."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.callers import Caller, Json
from benchmarks.load import large_video
from benchmarks.rig import Rig, items, tokens
from benchmarks.sites import make_site


class Case(NamedTuple):
    tool: str
    size: str
    arguments: Callable[[], Json]


async def cases(rig: Rig, caller: Caller) -> list[Case]:
    photos, videos = await tokens(caller, "photos", "orchard", 20), await tokens(caller, "videos", "surf", 4)
    place = (await caller.call("google_places_search", query="bakery"))["results"][0]["id"]
    rig.simulator.fail("_640_360_", "reply", file=str(large_video(rig.folder)))
    for files in 20, 2000:
        make_site(rig.projects / f"site-{files}", files, first_id=files)

    def search(**options: object) -> Callable[[], Json]:
        return lambda: {"query": rig.unique("orchard"), **options}

    def given(**arguments: object) -> Callable[[], Json]:
        return lambda: arguments

    def in_new_project(**arguments: object) -> Callable[[], Json]:
        return lambda: {"project_slug": rig.project(), **arguments}

    async def edit(token: str, extension: str, max_width: int) -> Callable[[], Json]:
        slug, source = rig.project(), f"site/assets/source.{extension}"
        await caller.call(
            "pexels_download_media", download_token=token, project_slug=slug, relative_path=source, max_width=max_width
        )

        def arguments() -> Json:
            edited = f"site/assets/{rig.unique('edit')}.{extension}"
            with open(shutil.copy(rig.projects / slug / source, rig.projects / slug / edited), "ab") as file:
                file.write(edited.encode())
            return {"project_slug": slug, "relative_path": edited, "source_path": source}

        return arguments

    excluded = [f"ChIJexcluded{n:015d}" for n in range(500)]
    table = {
        "google_places_search": {
            "3 places": search(max_results=3),
            "20, 500 excluded": search(max_results=20, exclude_place_ids=excluded, result_seed="x"),
        },
        "google_place_details": {"one place": given(place_id=place)},
        "google_place_photo": {"one photo": given(photo_name=f"places/{place}/photos/9")},
        "google_geocode_address": {"one address": given(address="1 Example Street, Sampleton")},
        "google_reverse_geocode": {"one point": given(latitude=51.47, longitude=0.00008)},
        "search_gif": {"8": search(limit=8), "20": search(limit=20)},
        "pexels_search_photos": {"8": search(limit=8), "20": search(limit=20)},
        "pexels_search_videos": {"8": search(limit=8), "20 short, of 160": search(limit=20, max_duration_seconds=10)},
        "pexels_download_media": {
            "photo": in_new_project(download_token=photos[0], relative_path="site/assets/a.jpg"),
            "25 MiB video": in_new_project(download_token=videos[0], relative_path="site/assets/a.mp4", max_width=640),
        },
        "pexels_preview_media": {
            "1": given(download_tokens=photos[:1]),
            "16 photos, 4 videos": given(download_tokens=photos[:16] + videos),
        },
        "site_add_media": {
            "1 card": in_new_project(items=items(photos[:1], "card")),
            "10 heroes, 2 videos": in_new_project(items=items(photos[:10] + videos[:2], "hero")),
        },
        "site_record_edit": {"photo": await edit(photos[0], "jpg", 1920), "25 MiB": await edit(videos[0], "mp4", 640)},
        **{
            tool: {f"{files:,} files": given(project_slug=f"site-{files}") for files in (20, 2000)}
            for tool in ("site_media_credits", "site_media_audit")
        },
    }
    return [Case(tool, size, arguments) for tool, sizes in table.items() for size, arguments in sizes.items()]
