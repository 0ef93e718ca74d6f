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
    assert [path for path in git("ls-files").split() if "originals" in path and path.endswith(".jpg")] == [plain]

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


@pytest.mark.parametrize("size", [(90, 60), (60, 40)], ids=["the same file names", "other file names"])
async def test_a_restore_of_one_item_leaves_its_namesake_alone(studio, git, size):
    await studio.add("hero", source=studio.photo("a.jpg", (90, 60)), credit="Ann")
    commit(git)
    await studio.add("hero", source=studio.photo("b.jpg", size), replace=True, credit="Bob")
    await studio.add("hero", source=studio.photo("c.jpg", (90, 60)), role="social", credit="Cy")
    git("checkout", "HEAD", "--", "site")
    assert [item["attributionText"] for item in await studio.listed()] == ["Ann", "Cy"]
    await studio.add("hero", replace=True, alt="Other words")
    assert await studio.owed() == {"Ann", "Cy"}


async def test_a_located_original_from_the_last_release_is_ignored_after_the_next_change(studio, git):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    await studio.add("home", source=studio.photo("home.jpg", (90, 60), exif=exif))
    located = studio.project / (await studio.listed(name="home"))[0]["original"]
    located.rename(located.parents[1] / located.name)  # As 0.2.0 kept it.
    (located.parents[1] / ".gitignore").unlink()
    await studio.add("plain", source=studio.photo("plain.jpg", (90, 60)))
    commit(git)
    assert (located.name in git("ls-files"), git("ls-files").count("originals/")) == (False, 2)


async def test_two_branches_that_use_one_file_are_told_to_keep_either_record(studio, git):
    studio.photo("a.jpg", (90, 60))
    commit(git)
    for branch in "one", "two":
        git("checkout", "-b", branch, "main")
        await studio.add(branch, source="a.jpg")
        commit(git)
    git("merge", "one", check=False)
    assert "Keep either side" in await studio.refused("one", replace=True, aspect="1:1")
    git("checkout", "--ours", "--", *git("diff", "--name-only", "--diff-filter=U").split())
    await studio.add("one", replace=True, aspect="1:1")
