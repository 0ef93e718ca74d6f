"""site_update_pages as a client sees it: its result, what it writes, and what it takes back."""

import asyncio
import json
import os
import shutil
import subprocess
import zipfile

import pytest

from provider_mcp.pages import undo
from provider_mcp.tools import pages
from tests.support.clients import SLUG

PAGE = '<!doctype html><title>A</title><img src="media:card"><ul class="media-credits"></ul>'
NAMES = "site/a.html", "site/b.html", "site/index.html"


@pytest.fixture
def site(site, days):
    shutil.copytree(days[0], site.project, dirs_exist_ok=True)
    for name in NAMES:
        site.write(name, PAGE)
    return site


async def test_a_dry_run_an_update_and_its_undo(site):
    (site.project / NAMES[0]).chmod(0o640)
    before = site.snapshot()
    dry = await site.update(dry_run=True)
    assert (dry["changed"], dry["pages"], site.snapshot()) == (3, list(NAMES), before)

    result = await site.update()
    assert (result["changed"], result["ok"]) == (3, True)
    assert (await site.update())["changed"] == 0
    assert (site.project / NAMES[0]).stat().st_mode & 0o777 == 0o640

    site.write(NAMES[1], edited := site.read(NAMES[1]) + "More")
    assert (await site.update(undo=True, dry_run=True))["changed"] == 2 and site.read() != PAGE
    for count in 2, 0:
        result = await site.update(undo=True)
        assert (result["changed"], [each["path"] for each in result["left"]]) == (count, [NAMES[1]])
        assert [site.read(name) for name in NAMES] == [PAGE, edited, PAGE]


async def test_undo_keeps_one_update_in_the_documented_form_and_out_of_git(site):
    assert "nothing to undo" in await site.tools.error("site_update_pages", project_slug=SLUG, undo=True)
    await site.update()
    site.write("site/new é.html", PAGE)
    await site.update()
    folder = site.project / ".neural-labs/undo"
    assert sorted(os.listdir(folder)) == [".gitignore", "last.zip"]
    with zipfile.ZipFile(folder / "last.zip") as archive:
        index = json.loads(archive.read("index.json"))
        assert (index["schemaVersion"], index["pages"][0]["path"]) == (1, "site/new%20%C3%A9.html")
        assert archive.namelist() == ["index.json", "0"] and archive.read("0") == PAGE.encode()
    subprocess.run(["git", "init", "-q"], cwd=site.project, check=True)
    assert b"undo" not in subprocess.check_output(["git", "status", "-uall"], cwd=site.project)

    (folder / "last.zip").write_bytes(b"PK")
    assert "last.zip is damaged" in await site.tools.error("site_update_pages", project_slug=SLUG, undo=True)


async def test_a_page_that_is_saved_meanwhile_is_not_overwritten(site, monkeypatch):
    def save_first(*arguments, save=undo.save):
        site.write(NAMES[1], "Saved")
        (site.project / NAMES[0]).unlink()
        return save(*arguments)

    monkeypatch.setattr(undo, "save", save_first)
    result = await site.update()
    assert (result["changed"], [each["path"] for each in result["left"]]) == (1, list(NAMES[:2]))
    assert site.read(NAMES[1]) == "Saved" and not (site.project / NAMES[0]).exists()


async def test_only_the_sites_own_files_are_written(site, tmp_path):
    (tmp_path / "outside.html").write_text(PAGE)
    (site.project / "site/link.html").symlink_to(tmp_path / "outside.html")
    others = "notes.html", "site/node_modules/a.html", "site/.cache/a.html", "site/a.jsx"
    for name in others:
        site.write(name, PAGE)
    assert (await site.update())["changed"] == 3
    assert {site.read(name) for name in (*others, "site/link.html")} == {PAGE}


async def test_slow_work_goes_on_and_a_repeat_tells_what_it_did(site, monkeypatch):
    monkeypatch.setattr(pages, "WAIT_SECONDS", 0)
    assert (await site.update())["status"] == "working"
    while not (site.project / ".neural-labs/undo/last.zip").exists():
        await asyncio.sleep(0.05)
    monkeypatch.setattr(pages, "WAIT_SECONDS", 50)
    await site.update(dry_run=True)  # It waits for its turn, so the first call's work has ended.
    assert [(await site.update())["changed"] for _ in range(2)] == [3, 0]


async def test_a_build_is_audited_only_once_it_has_the_present_pages(site):
    site.write("neural-labs.toml", 'build = "dist"')

    async def codes():
        result = await site.update()
        return result["ok"], [each["code"] for each in result["findings"] if each["severity"] == "error"]

    assert [await codes(), await codes()] == [(False, ["stale_build"])] * 2
    shutil.copytree(site.project / "site", site.project / "dist", copy_function=shutil.copy)
    assert await codes() == (True, [])
    site.write("src/A.astro", "<p>New</p>")
    for path in site.project.glob("dist/**"):  # A clone or a cache gives files any times.
        os.utime(path, (0, 0))
    assert await codes() == (True, [])

    site.write("dist/old.html", PAGE)
    assert "build again" in (await site.update())["note"]
    await site.remove("logo")
    assert await codes() == (False, ["stale_build"])
