"""Providers that say the key back. `watched` also searches every answer, log and file of every robustness test."""

import asyncio
import json
import re
import subprocess
from urllib.parse import quote

import pytest

from provider_mcp.core.redaction import MASK
from provider_mcp.demo import launch
from provider_mcp.demo.simulator import pexels, pixabay
from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.sources.pexels import PEXELS_KEY
from provider_mcp.sources.pixabay import PIXABAY_KEY
from tests.robustness.targets import targets, using
from tests.robustness.wire import MARKER, failure, files_with_a_marker, media_id, tool_call
from tests.support.clients import SLUG

SPELLINGS = [spell(key) for key in KEYS.values() for spell in (str, quote, lambda key: quote(key, safe=""))]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_search_finds_a_key_in_any_spelling_and_by_either_end(tmp_path, spelling):
    for name, part in ("start", spelling[:17]), ("end", spelling[-10:]):
        (tmp_path / name).write_text(f"url={part}&")
    assert len(files_with_a_marker(tmp_path)) == 2


@pytest.mark.parametrize("status", [200, 400, 401, 404, 422, 503])
async def test_an_error_that_repeats_the_request(fresh, simulator, status):
    every = targets(fresh)
    for target in every:
        simulator.fail(target.match, "echo", status=status)
    texts = await asyncio.gather(*(fresh.call(target.tool, **target.arguments) for target in every))
    assert all(map(failure, texts))
    assert any(MASK in text for text in texts) == (status != 503)


@pytest.mark.parametrize("provider", ["pexels", "pixabay"])
async def test_a_key_in_a_good_reply_reaches_no_result_cache_record_or_picture(fresh, simulator, provider):
    photo = pexels.photo(media_id(1)) | {"alt": " ".join(SPELLINGS), "photographer": KEYS[PEXELS_KEY]}
    hit = pixabay.photo(10) | {"tags": ",".join(SPELLINGS), "user": KEYS[PIXABAY_KEY], "userURL": None}
    for api in "api.pexels.com", "pixabay.com/api/":
        simulator.fail(api, "reply", body=json.dumps({"photos": [photo], "hits": [hit]}))
    (offer,) = (await fresh.ok(f"{provider}_search_photos", query="lake", preview=True))["results"]
    item = {"download_token": offer["downloadToken"], "name": "lake", "role": "card"}
    (added,) = (await fresh.ok("site_add_media", project_slug=SLUG, items=[item]))["items"]
    assert MASK in added["html"] and MASK in added["creditHtml"]
    assert MASK.encode() in next(fresh.project.glob("site/assets/lake-*.webp")).read_bytes()


async def test_a_key_in_an_argument_goes_nowhere(fresh, simulator):
    for spelling in SPELLINGS:
        assert "holds a provider key" in await fresh.call("search_gif", query=f"my {spelling}")
        assert "Unknown tool" in (await fresh.send(tool_call(spelling, {}))).json()["error"]["message"]
    assert simulator.traffic()["requests"] == []


async def test_each_key_goes_to_its_own_api_alone_and_none_to_a_worker(fresh, simulator):
    await asyncio.gather(*(fresh.ok(target.tool, **target.arguments) for target in targets(fresh)))
    sent = {}
    for request in simulator.traffic()["requests"]:
        owners = re.findall(r"simulated-(google|klipy|pexels|pixabay)", str(request))
        sent.setdefault(re.match(r"(?:https://)?(pixabay\.com/api/|[^/]+)", request["url"])[1], set()).update(owners)
    assert sent == {
        "places.googleapis.com": {"google"},
        "maps.googleapis.com": {"google"},
        "api.klipy.com": {"klipy"},
        "api.pexels.com": {"pexels"},
        "images.pexels.com": set(),
        "videos.pexels.com": set(),
        "pixabay.com/api/": {"pixabay"},
        "pixabay.com": set(),
        "cdn.pixabay.com": set(),
    }
    workers = fresh.process.children()
    assert workers and not any(MARKER.search(str(worker.environ()).encode()) for worker in workers)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["doctor", "--live"], MASK),
        (["call", "google_geocode_address", '{"address": "a"}'], MASK),
        (["call", "pixabay_search_photos", '{"query": "a"}'], "HTTP 400"),
    ],
)
def test_the_commands_print_none(tmp_path, simulator, command, said):
    simulator.fail("", "echo", status=400)
    own = {"NEURAL_LABS_LOG_LEVEL": "debug", "NEURAL_LABS_WORKSPACE_MCP_PORT": str(launch.free_port())}
    environment = launch.scratch_environment(tmp_path, simulator.env | own)
    ran = subprocess.run([*launch.COMMAND, *command], cwd=tmp_path, env=environment, capture_output=True)
    assert said.encode() in ran.stdout
    assert not MARKER.search(ran.stdout + ran.stderr)


async def test_a_call_logs_one_line_with_its_tool_outcome_and_duration(fresh):
    before = len(fresh.log.read_text())
    await fresh.ok("google_places_search", query="cafe")
    await fresh.call("search_gif", query="a\nb", limit="many")
    await fresh.ok("site_add_media", **using("site_add_media", fresh, "photo", 1))
    assert re.sub(r"(?m)^\S+ \S+ INFO (.*) \d+ ms$", r"\1", fresh.log.read_text()[before:]).splitlines() == [
        "google_places_search ok",
        "search_gif error (Invalid arguments: limit must be a whole number. search_gif takes query, limit.)",
        "site_add_media ok",
    ]
