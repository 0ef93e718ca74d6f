"""A project that is kept in git: restores, clones and merges."""

import shutil
import subprocess

import pytest
from PIL import Image

from tests.support.clients import snapshot


@pytest.fixture
def git(studio):
    def run(*words, check=True):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(
            [*command, *words], cwd=studio.project, check=check, capture_output=True, text=True
        ).stdout

    run("init", "-b", "main")
    return run


def commit(git):
    git("add", "-A")
    git("commit", "-m", "Change")


@pytest.mark.parametrize("size", [(600, 450), (500, 375)], ids=["the same file names", "other file names too"])
async def test_a_site_restored_from_git_is_the_truth_and_is_not_overwritten(studio, git, web, size):
    web.reply("images.pexels.com", content=(studio.project / studio.photo("x.jpg", (600, 450))).read_bytes())
    stock = await studio.add("hero", download_token=await studio.tools.token(), role="card")
    commit(git)
    await studio.add("hero", source=studio.photo("own.jpg", size), replace=True, alt="Ours")
    git("checkout", "HEAD", "--", "site")
    before = snapshot(studio.project)
    assert [item["source"] for item in await studio.listed()] == ["pexels"]
    assert await studio.add("hero", source="hero") == stock
    assert "replace: true" in await studio.refused("hero", source="own.jpg", role="card")
    assert snapshot(studio.project) == before

    await studio.remove("hero")
    assert studio.files() == {}
    assert await studio.add("hero", source="hero") == stock


async def test_a_site_restored_in_part_is_changed_only_by_a_replacement(studio, git):
    await studio.add("a", source=studio.photo("a.jpg"))
    commit(git)
    await studio.add("a", source=studio.photo("b.jpg"), replace=True)
    swapped = studio.files()
    git("checkout", "HEAD", "--", "site/assets/a-480.avif")
    before = snapshot(studio.project)
    assert "replace: true" in await studio.refused("a", source="a")
    assert snapshot(studio.project) == before
    await studio.add("a", replace=True)
    assert studio.files() == swapped


async def test_an_original_with_a_location_stays_out_of_git_and_a_clone_works_without_it(studio, git):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    (studio.project / ".gitignore").write_text("inbox\n")
    home = await studio.add("home", source=studio.photo("inbox/home.jpg", (90, 60), exif=exif), alt="A garden")
    await studio.add("plain", source=studio.photo("inbox/plain.jpg", (90, 60)))
    located, plain = [(await studio.listed(name=name))[0]["original"] for name in ("home", "plain")]
    await studio.add("home", replace=True, aspect="3:2")
    commit(git)
    assert [path for path in git("ls-files").split() if "originals" in path] == [plain]

    shutil.rmtree((studio.project / located).parent)  # As in a clone.
    assert await studio.add("home", source="home") == home
    await studio.add("home", replace=True, alt="Other words")
    assert "Give its file as source again" in await studio.refused("home", replace=True, aspect="1:1")
    await studio.add("home", source="inbox/home.jpg", replace=True, aspect="1:1")
    commit(git)
    assert ((studio.project / located).exists(), located in git("ls-files")) == (True, False)


@pytest.mark.parametrize(("side", "alt"), [("--ours", "Main"), ("--theirs", "Branch")])
async def test_the_advice_on_a_merge_conflict_settles_it(studio, git, side, alt):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    commit(git)
    git("checkout", "-b", "branch")
    await studio.add("a", source=studio.photo("b.jpg", (90, 60)), replace=True, alt="Branch")
    commit(git)
    git("checkout", "main")
    for words in "First", "Main":
        await studio.add("a", source=studio.photo("c.jpg", (90, 60)), replace=True, alt=words)
    commit(git)
    git("merge", "branch", check=False)
    assert "git checkout --ours" in (await studio.call("site_list_media"))["note"]
    git("checkout", side, "--", *git("diff", "--name-only", "--diff-filter=U").split())
    assert f'alt="{alt}"' in (await studio.listed(name="a"))[0]["html"]
    await studio.add("a", replace=True, aspect="1:1")
