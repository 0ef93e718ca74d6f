"""A small and a large call of every tool. No call repeats an earlier one, so each does its whole work."""

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.callers import Caller, Json
from benchmarks.load import large_video
from benchmarks.rig import Rig, items, tokens
from benchmarks.sites import make_site
from provider_mcp.demo.simulator import scenery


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

    phone = rig.folder / "phone.jpg"
    scenery.paint(100, (8064, 6048)).save(phone, quality=92)

    def from_phone() -> Json:
        os.link(phone, rig.projects / (slug := rig.project()) / phone.name)
        return {"project_slug": slug, "items": [{"source": phone.name, "name": "hero", "role": "hero"}]}

    one, twelve = rig.project(), rig.project()
    for slug, count in (one, 1), (twelve, 12):
        await caller.call("site_add_media", project_slug=slug, items=items(photos[:count], "card"))
    names = [item["name"] for item in items(photos[:12])]

    def copy_of(slug: str, **arguments: object) -> Callable[[], Json]:
        def copied() -> Json:
            shutil.copytree(rig.projects / slug, rig.projects / (copy := rig.unique(slug)))
            return {"project_slug": copy, **arguments}

        return copied

    def with_pages(count: int) -> Callable[[], Json]:
        def written() -> Json:
            arguments = copy_of(twelve)()
            page = "".join(f'<img src="media:{name}">' for name in names) + '<ul class="media-credits"></ul>'
            for stem in "index", *range(1, count):
                (rig.projects / arguments["project_slug"] / f"site/{stem}.html").write_text(page)
            return arguments

        return written

    def by_address() -> Json:
        return {"query": f"https://www.pexels.com/photo/{rig.unique('lake')}0/"}

    excluded = [f"ChIJexcluded{n:015d}" for n in range(500)]
    table = {
        "google_places_search": {
            "3 places": search(max_results=3),
            "20, 500 excluded": search(max_results=20, exclude_place_ids=excluded, result_seed="x"),
            "10 leads": search(website_kinds=["none"]),
        },
        "google_place_details": {"one place": given(place_id=place)},
        "google_place_photo": {"one photo": given(photo_name=f"places/{place}/photos/9")},
        "google_geocode_address": {"one address": given(address="1 Example Street, Sampleton")},
        "google_reverse_geocode": {"one point": given(latitude=51.47, longitude=0.00008)},
        "search_gif": {"8": search(limit=8), "20": search(limit=20)},
        "pexels_search_photos": {
            "8": search(limit=8),
            "20": search(limit=20),
            "12, with a sheet": search(preview=True),
            "an address": by_address,
        },
        "pixabay_search_photos": {"8": search(limit=8), "20, with a sheet": search(limit=20, preview=True)},
        "pixabay_search_videos": {"8": search(limit=8), "20 short": search(limit=20, max_duration_seconds=10)},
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
            "a 48 MP JPEG as a hero": from_phone,
            "1 card cut again": copy_of(one, items=[{"name": names[0], "replace": True, "aspect": "1:1"}]),
        },
        "site_list_media": {
            "1 item": given(project_slug=one),
            "12, with a sheet": given(project_slug=twelve, preview=True),
            "a folder of 48": given(project_slug=twelve, folder="site/assets"),
        },
        "site_remove_media": {"1": copy_of(one, names=names[:1]), "12": copy_of(twelve, names=names)},
        "site_update_pages": {"1 page of 12 items": with_pages(1), "100 such pages": with_pages(100)},
        "site_record_edit": {"photo": await edit(photos[0], "jpg", 1920), "25 MiB": await edit(videos[0], "mp4", 640)},
        **{
            tool: {f"{files:,} files": given(project_slug=f"site-{files}") for files in (20, 2000)}
            for tool in ("site_media_credits", "site_media_audit")
        },
    }
    return [Case(tool, size, arguments) for tool, sizes in table.items() for size, arguments in sizes.items()]
