"""A damaged or read-only state folder, and damaged records."""

import json
import os
import random

import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.demo import launch
from tests.robustness.targets import using
from tests.robustness.wire import watched
from tests.support.clients import SLUG, snapshot
from tests.support.parts import need

DAMAGE = {
    "emptied": lambda data: b"",
    "cut off": lambda data: data[: len(data) // 2],
    "not a database": lambda data: b"<html>" * 1000,
    "zeroed after its header": lambda data: data[:100].ljust(len(data), b"\0"),
    "one name changed": lambda data: data.replace(b"Simulated Studio", b"Simulated Studia", 1),
    "noise": lambda data: bytes(byte if random.Random(at).random() > 0.01 else 255 for at, byte in enumerate(data)),
}


async def credited(tools):
    found = await tools.ok("pexels_search_photos", query="lake")
    return [offer["attributionText"] for offer in found["results"]]


@pytest.mark.parametrize("name", DAMAGE)
async def test_a_damaged_cache_costs_one_request(start, web, name):
    async with start() as tools:
        expected = await credited(tools)
    cache = tools.state / "cache.sqlite3"
    cache.write_bytes(DAMAGE[name](cache.read_bytes()))
    async with start() as tools:
        assert await credited(tools) == await credited(tools) == expected
    assert len(web.requests) == 2


async def test_a_damaged_count_stops_billed_calls_alone_until_it_is_deleted(tools, web):
    count = tools.state / "usage.sqlite3"
    count.write_bytes(b"<html>" * 1000)
    assert str(count) in await tools.error("google_places_search", query="cafe")
    assert web.requests == []
    assert await credited(tools)
    count.unlink()
    await tools.ok("google_places_search", query="cafe")


def test_a_damaged_signing_key_stops_the_start_and_is_left_alone(tmp_path):
    key = tmp_path / "state/signing.key"
    key.parent.mkdir()
    key.write_bytes(b"short")
    with pytest.raises(Refusal, match=f"Error: The signing key {key} is damaged"), launch.serving(tmp_path, {}):
        pass
    assert key.read_bytes() == b"short"


def bound_by_modes():
    """The server's command. Root gives up its right to ignore file modes."""
    prefix = [need("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    return [*prefix, *launch.COMMAND, "serve"]


async def test_a_read_only_state_folder_stops_a_first_start_and_later_only_billed_calls(tmp_path, simulator):
    state = tmp_path / "state"
    state.mkdir(0o500)
    refusal = "Permission denied. The operator must make that folder writable"
    with pytest.raises(Refusal, match=refusal), launch.serving(tmp_path, {}, bound_by_modes()):
        pass

    state.chmod(0o700)
    with watched(tmp_path, simulator.env) as server:
        await server.ok("google_places_search", query="cafe")
    for path in state, *state.iterdir():
        path.chmod(0o500)
    simulator.reset()
    with watched(tmp_path, simulator.env, command=bound_by_modes()) as server:
        assert "make that folder writable" in await server.call("google_places_search", query="cafe")
        for _ in range(2):
            await server.ok("pexels_search_photos", query="lake")
        assert simulator.traffic()["counts"] == {"api.pexels.com": 1}
        await server.ok("pexels_download_media", **using("pexels_download_media", server, "photo", 1))
    state.chmod(0o700)


async def test_a_read_only_project_is_named_as_such(tmp_path, simulator):
    with watched(tmp_path, simulator.env, command=bound_by_modes()) as server:
        server.project.chmod(0o500)
        for tool in "pexels_download_media", "site_add_media":
            assert "access to the project" in await server.call(tool, **using(tool, server, "photo", 1))


@pytest.mark.parametrize(
    ("damage", "fix"),
    [
        (lambda data: data[:200], "Restore it from a backup"),
        (lambda data: b"\xff" + data, "Restore it from a backup"),
        (lambda data: json.dumps(json.loads(data) | {"schemaVersion": 4}).encode(), "upgrade Neural Labs Tools"),
    ],
    ids=["cut off", "not UTF-8", "from a later release"],
)
async def test_a_damaged_record_is_named_by_every_tool_and_left_alone(tools, damage, fix):
    token = await tools.token()
    path = (await tools.download(token, max_width=100))["provenancePath"]
    (tools.project / path).write_bytes(damage((tools.project / path).read_bytes()))
    (tools.assets / "edit.jpg").write_bytes((tools.assets / "photo.jpg").read_bytes() + b"edited")
    before = snapshot(tools.root)

    paths = {"relative_path": "site/assets/edit.jpg", "source_path": "site/assets/photo.jpg"}
    for said in (
        await tools.download(token, max_width=100, expect="error"),
        await tools.error("site_record_edit", project_slug=SLUG, **paths),
        str(await tools.ok("site_media_audit", project_slug=SLUG)),
    ):
        assert path in said and fix in said
    assert "credits may be missing" in (await tools.ok("site_media_credits", project_slug=SLUG))["note"]
    assert snapshot(tools.root) == before
