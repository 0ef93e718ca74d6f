"""Past each limit in docs/limits.md comes a clear refusal, from a server with little memory and time."""

import asyncio
import io
import os
import shutil

import pytest
from PIL import Image

from provider_mcp.core.models import MAX_REQUEST_BYTES
from provider_mcp.core.settings import MIB
from provider_mcp.demo import launch
from provider_mcp.site import walk
from provider_mcp.store.records import MAX_RECORDS
from provider_mcp.tools.toolbox import MAX_FILE_CALLS, MAX_LOOKUPS
from tests.robustness.targets import using
from tests.robustness.wire import failure, message, watched
from tests.support.clients import SLUG
from tests.support.parts import need

MEMORY_BYTES, SECONDS = 768 * MIB, 20  # For each process, thread stacks included; and half of a worker's time.


@pytest.fixture
def capped(tmp_path, simulator):
    command = [need("prlimit"), f"--data={MEMORY_BYTES}", *launch.COMMAND, "serve"]
    with watched(tmp_path, simulator.env, command=command) as server:
        yield server


async def promptly(call):
    return await asyncio.wait_for(call, SECONDS)


async def test_a_large_request_is_refused_before_it_has_all_arrived(capped):
    assert (await capped.send(message("ping").ljust(MAX_REQUEST_BYTES))).status == 200
    assert (await promptly(capped.send(b"", content_length=2**40))).status == 413
    piece = b"%x\r\n%s\r\n" % (MAX_REQUEST_BYTES + 1, b" " * (MAX_REQUEST_BYTES + 1))
    assert (await promptly(capped.send(piece, content_length=None, transfer_encoding="chunked"))).status == 413


async def test_long_arguments(capped, simulator):
    item = {"download_token": capped.token("photo", 1), "name": "a"}
    download = using("pexels_download_media", capped, "photo", 1)
    for tool, arguments, words in [
        ("search_gif", {"query": "a" * 301}, "at most 300 characters"),
        ("google_places_search", {"query": "a", "exclude_place_ids": ["a"] * 501}, "at most 500 entries"),
        ("pexels_preview_media", {"download_tokens": [item["download_token"]] * 21}, "at most 20 entries"),
        ("site_add_media", {"project_slug": SLUG, "items": [item] * 13}, "at most 12 entries"),
        ("site_add_media", {"project_slug": SLUG, "items": [{}] * 100_000}, "at most 12 entries"),
        ("site_add_media", {"project_slug": SLUG, "items": "[" * 400_000}, "recursion limit exceeded"),
        ("pexels_download_media", download | {"relative_path": f"site/assets/{'a/' * 8}a.jpg"}, "10 levels"),
    ]:
        assert words in await promptly(capped.call(tool, **arguments))
    assert simulator.traffic()["requests"] == []


@pytest.mark.parametrize(("tool", "most"), [("pexels_download_media", MAX_FILE_CALLS), ("search_gif", MAX_LOOKUPS)])
async def test_one_call_too_many_is_refused_while_the_others_wait(capped, simulator, tool, most):
    simulator.fail("", "drip")
    given = {"query": "cat"} if tool == "search_gif" else using(tool, capped, "photo", 1)
    calls = [asyncio.create_task(capped.call(tool, **given)) for _ in range(most + 1)]
    (refused,), waiting = await promptly(asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED))
    assert f"limit of {most} such calls at once" in refused.result()
    assert (await capped.send(b"", "GET /healthz")).status == 200
    capped.process.terminate()
    assert not any("limit" in text for text in await asyncio.gather(*waiting))


@pytest.mark.parametrize("tool", ["pexels_download_media", "site_add_media"])
async def test_a_small_file_of_very_many_pixels(capped, simulator, tmp_path, tool):
    small = io.BytesIO()
    Image.new("RGB", (16, 16)).save(small, "JPEG")
    size = b"\xff\xc0\x00\x11\x08" + (16).to_bytes(2) * 2
    (tmp_path / "vast.jpg").write_bytes(small.getvalue().replace(size, size[:5] + (60_000).to_bytes(2) * 2))
    simulator.fail("images.pexels.com", "reply", file=str(tmp_path / "vast.jpg"))
    error = failure(await promptly(capped.call(tool, **using(tool, capped, "photo", 1))))
    assert "60000x60000, over the limit of 210 million pixels" in error
    assert capped.files() == []


def fill(folder, count, ending=".txt", size=0):
    """Sparse files, which take no room."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (path := folder / f"{number}{ending}").touch()
        if size:
            os.truncate(path, size)


def page(name, text):
    return lambda project: (project / "site" / name).write_text(text)


TOO_LARGE = {
    "20,000 files": lambda project: fill(project / "site", walk.MAX_FILES + 1),
    "32 folders deep": lambda project: fill(project.joinpath("site", *"a" * walk.MAX_DEPTH), 1),
    "16 MiB for a page": lambda project: fill(project / "site", 1, ".html", walk.MAX_DOCUMENT_BYTES + 1),
    "200 MiB of HTML": lambda project: fill(project / "site", 13, ".html", walk.MAX_DOCUMENT_BYTES),
    "5 GiB": lambda project: fill(project / "site", 1, ".mp4", walk.MAX_SITE_BYTES + 1),
    "50,000 provenance records": lambda project: fill(project / ".neural-labs/media", MAX_RECORDS + 1, ".json"),
    "1,000 nested elements": page("index.html", "<div/></span>" * 1_000_000),
}


@pytest.mark.parametrize("limit", TOO_LARGE)
async def test_a_site_past_a_limit(capped, limit):
    (capped.project / "site").mkdir()
    TOO_LARGE[limit](capped.project)
    for tool in ["site_media_audit"] + ["site_media_credits"] * ("nested" not in limit):  # Which parses no page.
        assert f"over the limit of {limit}" in await promptly(capped.call(tool, project_slug=SLUG))
    shutil.rmtree(capped.project)  # Or it would all be searched for keys.


WITHIN = {
    "most files": lambda project: fill(project / "site", walk.MAX_FILES - 1),
    "a long page": page("a.html", "<p class=a>Some words, and <a href=#top>a link</a>.</p>\n" * 100_000),
    "a long style sheet": page("a.css", ".a{color:red;margin:0 auto}" * 500_000 + "b{background:url(data:,)}"),
    "an inline picture": page("a.html", f'<img alt src="data:image/png;base64,{"A" * 15 * MIB}">'),
    "a long script": page("a.js", "f('a.png', 'AIza');" * 200_000),
    "an endless import": page("a.js", "import " + "a " * 1_000_000),
    "endless nested rules": page("a.html", "<style>" + "a{b:url(data:,);" * 50_000),
    "an endless lazy attribute": page("a.html", f'<p data-src="{"a.b " * 300_000}">'),
    "unclosed comments": page("a.html", "<!--<script " * 300_000),
    "unclosed quotes": page("a.html", "<a b='" * 300_000),
    "unclosed brackets": page("a.css", "@import " + "a(" * 300_000),
}


@pytest.mark.parametrize("name", WITHIN)
async def test_a_large_or_odd_site_within_the_limits_is_read_to_its_end(capped, name):
    (capped.project / "site").mkdir()
    WITHIN[name](capped.project)
    page("z.html", "<img alt src=gone.jpg>")(capped.project)
    audit = await promptly(capped.ok("site_media_audit", project_slug=SLUG))
    assert [(finding["code"], finding["path"]) for finding in audit["findings"]] == [
        ("broken_reference", "site/z.html")
    ]
