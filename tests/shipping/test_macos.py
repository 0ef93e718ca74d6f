"""On a Mac these run as they are. On Linux the server and its workers lose /proc, /sys and what like_macos/ names."""

import sys
from pathlib import Path

import pytest
from PIL import Image

from provider_mcp.demo import launch
from tests.shipping.job import add, main_job, serving
from tests.support.clients import snapshot
from tests.support.parts import need

pytestmark = pytest.mark.timeout(600)
AS_ON_MACOS = """
mount -t tmpfs none /proc
mount -t tmpfs none /sys
ulimit -Sn 256
PYTHONPATH=$0 exec "$@"
"""


@pytest.fixture
def command():
    if sys.platform == "darwin":
        return launch.COMMAND
    imitation = Path(__file__).with_name("like_macos")
    return [need("unshare"), "--map-root-user", "--mount", "sh", "-ec", AS_ON_MACOS, imitation, *launch.COMMAND]


async def test_the_main_job(command, tmp_path, simulator):
    async with serving(command, tmp_path, simulator.env) as tools:
        await main_job(tools)
    if sys.platform != "darwin":
        assert "Like macOS: -P -m provider_mcp.workers.process" in (tmp_path / "server.log").read_text()


@pytest.mark.parametrize(
    ("first", "second", "source"),
    [("hero", "Hero", "blue"), ("hero", "Hero", "red"), ("team/ann", "Team/bob", "blue")],
    ids=["another photo", "the same photo", "a folder"],
)
async def test_a_name_that_differs_only_in_case_is_refused(command, tmp_path, first, second, source):
    """The disk would take the two for one, and the site's host would not."""
    async with serving(command, tmp_path, {}) as tools:
        for colour in "red", "blue":
            Image.new("RGB", (300, 200), colour).save(tools.project / f"inbox/{colour}.jpg")
        await add(tools, {"name": first, "source": "inbox/red.jpg"})
        before = snapshot(tools.site)

        (refused,) = await add(tools, {"name": second, "source": f"inbox/{source}.jpg", "replace": True})

        assert refused["status"] == "failed"
        assert snapshot(tools.site) == before
        assert [item["name"] for item in (await tools.ok("site_list_media"))["items"]] == [first]


async def test_the_audit_finds_a_reference_that_only_this_disk_would_serve(command, tmp_path):
    async with serving(command, tmp_path, {}) as tools:
        tools.assets.mkdir(parents=True)
        Image.new("RGB", (300, 200)).save(tools.assets / "shop.jpg")
        (tools.site / "index.html").write_text('<img src="assets/Shop.JPG" width="300" height="200" alt="The shop">')
        findings = (await tools.ok("site_media_audit"))["findings"]
    assert [finding["code"] for finding in findings if finding["severity"] == "error"] == ["broken_reference"]


async def test_a_folder_may_hold_more_files_than_a_mac_lets_a_process_open_at_first(command, tmp_path):
    async with serving(command, tmp_path, {}) as tools:
        for number in range(300):
            Image.new("RGB", (40, 30), (number % 256, number // 2, 0)).save(tools.project / f"inbox/{number}.png")
        assert (await tools.ok("site_list_media", folder="inbox", preview=True))["files"]
