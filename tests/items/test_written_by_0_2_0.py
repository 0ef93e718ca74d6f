"""A project, state folder and member list as commit 2c3869b wrote them; answers.json has what it answered."""

import json
import tarfile
from pathlib import Path

import pytest

from entrypoint.members import Members
from provider_mcp.app.usage import usage_of
from provider_mcp.core.settings import Settings
from tests.items.conftest import Studio
from tests.support.clients import snapshot


@pytest.fixture
def written(tmp_path):
    with tarfile.open(Path(__file__).with_name("written-by-0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "answers.json").read_text())


@pytest.fixture
async def studio(written, start):
    async with start() as tools:
        yield Studio(tools)


async def test_it_opens_whole_and_stays_as_it_is(studio, written):
    before = snapshot(studio.project)
    listed = await studio.call("site_list_media")
    assert (listed["items"], listed["removed"]) == (written["items"], ["gone"])
    assert (await studio.call("site_media_credits"))["credits"] == written["credits"]
    assert await studio.codes() == []
    for name in "tea", "hero", "loop", "logo":
        added = await studio.add(name, source=name)
        assert studio.urls(added["html"]) == studio.urls(written["markup"][name])
    assert snapshot(studio.project) == before


async def test_its_members_and_counts_open(studio, written):
    assert Members(studio.tools.state).holding(written["memberToken"]).name == "editor"
    settings = Settings.of({"NEURAL_LABS_STATE_DIR": studio.tools.state}, [])
    assert "google_geocode_address" in usage_of(settings, "2027-01").report()


async def test_its_items_are_cut_again_brought_back_and_their_swaps_undone(studio):
    await studio.add("tea", replace=True, aspect="1:1")
    assert 'alt="Gone"' in (await studio.add("gone", source="gone"))["html"]
    undone = await studio.add("hero", source="hero#1", replace=True)
    assert ('alt="The old shop"' in undone["html"], undone["creditHtml"]) == (True, "Photo: Jo")


async def test_the_logo_that_it_took_for_stock_is_corrected_and_its_stock_is_not(studio):
    assert "creditHtml" not in await studio.add("logo", replace=True, own=True)
    assert "very bytes" in await studio.refused("tea", replace=True, own=True)
    await studio.remove("tea", "banner", "hero")
    assert await studio.owed(studio.build(convert=True)) == set()
