"""Folders swapped for symlinks during installs, many writers on one name, and first starts at once."""

import asyncio
import json
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from provider_mcp.core.errors import Refusal
from provider_mcp.store import content, installer
from provider_mcp.store.project import open_project
from provider_mcp.store.records import Named, Origin
from provider_mcp.store.staging import Staged
from tests.robustness import SOAK
from tests.robustness.targets import using
from tests.robustness.traced import picture, without_tmpfile
from tests.robustness.wire import failure, watched
from tests.support.clients import SLUG
from tests.support.waiting import until

ROUNDS = 20_000 if SOAK else 3_000
WRITERS, PROCESSES = 32, 4
ORIGIN = Origin(
    provider="pexels",
    kind="photo",
    media_id=1,
    page_url="https://www.pexels.com/photo/1/",
    source_url="https://images.pexels.com/photos/1/1.jpeg",
    creator=Named(name="Simulated Studio"),
    attribution_text="Photo by Simulated Studio on Pexels",
)
# It runs until its parent goes. The pauses let some installs through, and land others on each step.
SWAPPER = """
import ctypes, os, random, sys, time
AT_FDCWD, RENAME_EXCHANGE = -100, 2
rename, (one, other), parent = ctypes.CDLL(None).renameat2, map(os.fsencode, sys.argv[1:]), os.getppid()
print(flush=True)
while os.getppid() == parent:
    assert rename(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0
    if random.random() < 0.02:
        time.sleep(random.random() / 2000)
"""
FIRST_START = """
import pathlib, sys
from provider_mcp.state.signing_key import load_signing_key
for line in sys.stdin:
    print(load_signing_key(pathlib.Path(line.strip())).hex(), flush=True)
"""


@contextmanager
def swapping(level):
    """A projects root in memory, where `level` is now a folder and now a link to its twin in `outside`."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        root, outside = Path(folder, "projects"), Path(folder, "outside")
        for path in "site/assets", ".neural-labs/media":
            for top in root, outside:
                (top / SLUG / path).mkdir(parents=True)
        place = root / SLUG / level
        (spare := place.with_name("spare")).symlink_to(outside / SLUG / level)
        with subprocess.Popen([sys.executable, "-c", SWAPPER, place, spare], stdout=subprocess.PIPE) as swapper:
            try:
                swapper.stdout.readline()
                yield root, outside, swapper
            finally:
                swapper.kill()


def install(root, name):
    parts = ("site", "assets", name)
    with open_project(root / SLUG) as project, Staged(project, parts[:-1]) as staged:
        staged.file.write(name.encode())
        staged.file.flush()
        record = installer.new_record(ORIGIN, parts, content.digests(staged.file))
        installer.install(project, parts, staged, record, lambda earlier: False)


def install_naively(root, name):
    path = root / SLUG / "site/assets" / name
    if not path.resolve().is_relative_to(root):
        raise Refusal("outside")
    path.write_bytes(name.encode())


def race(level, write):
    """How many rounds were installed, refused and escaped; then the names of the assets and of those recorded."""
    outcomes = Counter()
    with swapping(level) as (root, outside, swapper):
        untouched = set(outside.rglob("*"))
        for number in range(20 * ROUNDS):
            # On a busy machine it takes further rounds for each side to win often enough.
            if number >= ROUNDS and min(outcomes["installed"], outcomes["refused"]) >= 100:
                break
            try:
                write(root, f"{number}.jpg")
                outcomes["installed"] += 1
            except Refusal, OSError:
                outcomes["refused"] += 1
        assert swapper.poll() is None
        swapper.kill()
        swapper.wait()
        outcomes["escaped"] = len(set(outside.rglob("*")) - untouched)
        real = [path for path in root.glob("**/*.*") if path.resolve().is_relative_to(root)]
        recorded = {Path(json.loads(path.read_bytes())["relativePath"]).name for path in real if path.suffix == ".json"}
    print(f"\n{write.__name__}, swapping {level or 'the project'}: {dict(outcomes)}")
    return outcomes, {path.name for path in real if path.suffix == ".jpg"}, recorded


@pytest.mark.parametrize("level", ["", "site", "site/assets", ".neural-labs/media"])
def test_no_install_escapes_while_a_folder_is_swapped_for_a_link(level):
    outcomes, assets, recorded = race(level, install)
    assert outcomes["escaped"] == 0
    assert len(assets) == outcomes["installed"] >= 10
    assert outcomes["refused"] >= 10
    assert assets == recorded


def test_the_same_race_defeats_a_check_of_the_resolved_path():
    assert race("site/assets", install_naively)[0]["escaped"] > 0


@pytest.mark.parametrize(("tool", "files"), [("pexels_download_media", 1), ("site_add_media", 5)])
@pytest.mark.parametrize("rivals", [WRITERS, 1], ids=["other photos", "the same photo"])
async def test_writers_in_several_processes_on_one_name(tmp_path, simulator, tool, files, rivals):
    def arguments(server, serial):
        given = using(tool, server, "photo", serial)
        if tool == "site_add_media":
            return given | {"items": [given["items"][0] | {"name": "one"}]}
        return given | {"relative_path": "site/assets/one.jpg"}

    (tmp_path / "photo.jpg").write_bytes(picture(size=(1300, 975)))
    simulator.reset(latency=0.5)  # Every writer finds the name free before any takes it.
    simulator.fail("images.pexels.com", "reply", file=str(tmp_path / "photo.jpg"))
    with ExitStack() as started:
        servers = [started.enter_context(watched(tmp_path, simulator.env)) for _ in range(PROCESSES)]
        writers = enumerate(servers * (WRITERS // PROCESSES))
        texts = await asyncio.gather(*(each.call(tool, **arguments(each, n % rivals)) for n, each in writers))

    won = [text for text in texts if not failure(text)]
    assert (len(won), len(set(won))) == (WRITERS // rivals, 1)
    assert all("already exists" in text for text in texts if failure(text))
    assert simulator.count("images.pexels.com") >= PROCESSES, "they did not race"
    project = servers[0].project
    records = [json.loads(path.read_bytes()) for path in project.glob(".neural-labs/media/*/*.json")]
    entries = list(project.glob(".neural-labs/items/*/*.json"))
    assert (len(records), len(entries)) == (files, tool == "site_add_media")
    assert len(servers[0].files()) == 2 * files + 2 * len(entries)  # An item also brings a .gitignore.
    assert all((project / record["relativePath"]).stat().st_size == record["bytes"] for record in records)
    assert len({record["mediaId"] for record in records}) == 1


async def test_named_staging_files_of_other_writers_are_not_cleared(tools, web):
    token = await tools.token()
    web.reply("images.pexels.com", content=picture())
    web.latency = 0.05

    async def write(number):
        await asyncio.sleep(number / 100)
        await tools.download(token, f"{number}.jpg")

    with without_tmpfile():
        await asyncio.gather(*map(write, range(WRITERS)))
    assert len(tools.records()) == len(list(tools.assets.iterdir())) == WRITERS
    assert sorted(path.name for path in tools.project.iterdir()) == [".neural-labs", "site"]


async def test_a_project_that_is_moved_away_during_a_download_gets_nothing(tools, web, tmp_path):
    token = await tools.token()
    web.latency = 0.5
    call = asyncio.create_task(tools.download(token, max_width=100, expect="error"))
    await until(lambda: web.sent("images.pexels.com"))
    moved = tools.project.rename(tmp_path / "archived")
    assert "moved or removed" in await call
    assert list(moved.iterdir()) == []


def test_first_starts_at_once_agree_on_one_signing_key(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as started:
        starts = [started.enter_context(subprocess.Popen([sys.executable, "-c", FIRST_START], **pipes)) for _ in "abcd"]
        for number in range(100):
            state = tmp_path / str(number) / "state"
            for start in starts:
                print(state, file=start.stdin, flush=True)
            keys = {start.stdout.readline().strip() for start in starts}
            assert keys == {path.read_bytes().hex() for path in state.iterdir()} and len(keys) == 1
