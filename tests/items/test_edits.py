"""site_record_edit: the credit follows an edit, and is never a guess."""

import errno
import json
import os
import re
import resource

import pytest
from blake3 import blake3
from PIL import Image

from provider_mcp.store.transaction import Transaction
from tests.support.clients import SLUG, snapshot
from tests.support.copies import cropped, encoded, photo, side_by_side, tinted

A, B, OWN, UNLIKE_ANY = map(photo, range(4))


class Desk:
    """Paths are from site/assets unless they start with a slash, which stands for the project."""

    def __init__(self, tools, web, tokens):
        self.tools, self._web, self._tokens = tools, web, tokens
        self.pages = {}

    def path(self, name):
        return name[1:] if name.startswith("/") else f"site/assets/{name}"

    def file(self, name):
        return self.tools.project / self.path(name)

    def token(self, picture):
        self._web.reply("images.pexels.com", content=encoded(picture))
        return self._tokens[picture is B]

    async def download(self, picture, name):
        await self.tools.download(self.token(picture), name)

    def save(self, picture, name):
        self.file(name).parent.mkdir(parents=True, exist_ok=True)
        self.file(name).write_bytes(encoded(picture, Image.registered_extensions()[self.file(name).suffix]))

    async def record(self, name, source=None, expect="ok"):
        paths = {"relative_path": self.path(name), "source_path": self.path(source or name)}
        before = snapshot(self.tools.project)
        result = await getattr(self.tools, expect)("site_record_edit", project_slug=SLUG, **paths)
        assert expect == "ok" or snapshot(self.tools.project) == before
        return result

    def records(self, name):
        digest = blake3(self.file(name).read_bytes()).hexdigest()
        return [json.loads(path.read_bytes()) for path in self.tools.project.glob(f".neural-labs/media/{digest}/*")]

    def credited(self, name):
        """A, B or owner, once for each record."""
        return sorted(self.pages.get(record.get("pageUrl"), record["provider"]) for record in self.records(name))

    def offered(self, error):
        """The sources that an error offers, by whom they credit."""
        found = re.findall(r"(\.neural-labs/\S+) \(", error)
        return {
            self.pages.get(json.loads(self.file(f"/{path}").read_bytes()).get("pageUrl"), "owner"): f"/{path}"
            for path in found
        }


@pytest.fixture
async def desk(tools, web):
    results = (await tools.ok("pexels_search_photos", query="lake", orientation="landscape"))["results"][:2]
    made = Desk(tools, web, [result["downloadToken"] for result in results])
    made.pages = {result["pageUrl"]: name for result, name in zip(results, "AB", strict=True)}
    return made


async def test_the_credit_follows_an_edit_and_a_repeat_changes_nothing(desk):
    await desk.download(A, "a.jpg")
    desk.save(UNLIKE_ANY, "/public/heavy.webp")
    result = await desk.record("/public/heavy.webp", "a.jpg")

    (source,), (record,) = desk.records("a.jpg"), desk.records("/public/heavy.webp")
    assert json.loads(desk.file(f"/{result['provenancePath']}").read_bytes()) == record
    assert result["attributionText"] == source["attributionText"] and len(desk.tools.text) <= 400
    assert (record["derivedFrom"], record["creator"]) == (source["blake3"], source["creator"])
    assert (record["relativePath"], record["mediaType"]) == ("public/heavy.webp", "image/webp")
    before = snapshot(desk.tools.project)
    assert await desk.record("/public/heavy.webp", "a.jpg") == result
    assert snapshot(desk.tools.project) == before


async def test_an_edit_is_known_by_its_own_look_once_its_source_is_gone(desk):
    await desk.download(A, "a.jpg")
    desk.save(UNLIKE_ANY, "heavy.jpg")
    await desk.record("heavy.jpg", "a.jpg")
    desk.file("heavy.jpg").unlink()
    desk.save(tinted(UNLIKE_ANY), "tint.png")
    await desk.record("tint.png", "heavy.jpg")
    assert desk.credited("tint.png") == ["A"]


async def test_stock_moved_over_other_stock_and_cropped_there_keeps_its_own_credit(desk):
    await desk.download(B, "other.jpg")
    await desk.download(A, "hero.jpg")
    desk.file("other.jpg").replace(desk.file("hero.jpg"))
    desk.save(cropped(B), "hero.jpg")
    await desk.record("hero.jpg")
    assert desk.credited("hero.jpg") == ["B"]


async def test_the_newest_record_of_a_path_is_not_taken_for_its_file(desk):
    for picture in A, B, A:
        desk.file("hero.jpg").unlink(missing_ok=True)
        await desk.download(picture, "hero.jpg")
    desk.save(tinted(cropped(A)), "hero.jpg")
    await desk.record("hero.jpg")
    assert desk.credited("hero.jpg") == ["A"]


async def test_an_unknown_picture_over_stock_is_asked_about_and_each_answer_works(desk):
    for picture in A, B:
        desk.file("hero.jpg").unlink(missing_ok=True)
        await desk.download(picture, "hero.jpg")
    desk.save(OWN, "hero.jpg")
    error = await desk.record("hero.jpg", expect="error")
    assert "owner's" in error and desk.offered(error).keys() == {"A", "B"}

    result = await desk.record("hero.jpg", desk.offered(error)["A"])
    assert desk.credited("hero.jpg") == ["A"]
    assert await desk.record("hero.jpg") == result


async def test_twins_are_asked_about_unless_the_source_says_which(desk, web):
    await desk.download(A, "a.jpg")
    token = desk.token(B)
    web.reply("images.pexels.com", content=encoded(A) + b"uploaded again")
    await desk.tools.download(token, "b.jpg")
    desk.save(cropped(A), "crop.jpg")
    assert desk.offered(await desk.record("crop.jpg", expect="error")).keys() == {"A", "B"}
    await desk.record("crop.jpg", "b.jpg")
    assert desk.credited("crop.jpg") == ["B"]


async def test_a_source_that_has_changed_is_known_by_its_look(desk):
    await desk.download(A, "a.jpg")
    await desk.download(B, "b.jpg")
    desk.save(cropped(B), "a.jpg")
    desk.save(UNLIKE_ANY, "heavy.jpg")
    await desk.record("heavy.jpg", "a.jpg")
    assert desk.credited("heavy.jpg") == ["B"]


@pytest.mark.parametrize("copy", [cropped(B), B], ids=["by look", "by bytes"])
async def test_the_wrong_source_is_refused_and_the_right_one_named(desk, copy):
    await desk.download(A, "a.jpg")
    await desk.download(B, "b.jpg")
    desk.save(copy, "copy.jpg")
    offered = desk.offered(await desk.record("copy.jpg", "a.jpg", "error"))
    await desk.record("copy.jpg", offered.pop("B"))
    assert set(desk.credited("copy.jpg")) == {"B"} and not offered


async def test_a_collage_keeps_all_its_credits(desk):
    await desk.download(A, "a.jpg")
    await desk.download(B, "b.jpg")
    desk.save(both := side_by_side(A, B), "both.jpg")
    for source in "a.jpg", "b.jpg":
        await desk.record("both.jpg", source)
    desk.save(UNLIKE_ANY, "heavy.jpg")
    await desk.record("heavy.jpg", "both.jpg")
    desk.save(cropped(both, 0.7), "both.jpg")
    await desk.record("both.jpg")
    assert desk.credited("heavy.jpg") == desk.credited("both.jpg") == ["A", "B"]

    next(desk.tools.project.glob(f".neural-labs/media/{desk.records('both.jpg')[0]['blake3']}/*")).unlink()  # A kill.
    await desk.record("both.jpg")
    assert desk.credited("both.jpg") == ["A", "B"]


async def test_a_collage_in_which_one_piece_is_seen_can_be_given_the_other(desk):
    await desk.download(A, "a.jpg")
    await desk.download(B, "b.jpg")
    inset = A.copy()
    inset.paste(B.resize((60, 40)).rotate(30), (20, 20))
    desk.save(inset, "inset.jpg")
    await desk.record("inset.jpg", desk.offered(await desk.record("inset.jpg", "b.jpg", "error"))["A"])
    await desk.record("inset.jpg", "b.jpg")
    assert desk.credited("inset.jpg") == ["A", "B"]


async def test_the_source_may_be_an_item_or_its_original(desk):
    await desk.tools.add(desk.token(A), "lake", format="webp")
    listed = await desk.tools.ok("site_list_media", project_slug=SLUG, name="lake")
    original = re.search(r"\.neural-labs/originals/(\w+)\.\w+", json.dumps(listed))
    await desk.tools.ok("site_remove_media", project_slug=SLUG, names=["lake"])
    desk.file("/lake").mkdir()  # Of the same name, by chance.
    for name, source in ("one.png", "lake"), ("two.jpg", original[0]):
        desk.save(photo(name), name)
        await desk.record(name, f"/{source}")
        assert desk.credited(name) == ["A"] and desk.records(name)[0]["derivedFrom"] == original[1]


async def test_the_owners_photo_over_stock_stays_the_owners(desk):
    await desk.download(A, "hero.jpg")
    desk.save(OWN, "/inbox/shop.jpg")
    item = {"source": "inbox/shop.jpg", "name": "shop", "credit": "Photo: Jo", "format": "webp"}
    await desk.tools.ok("site_add_media", project_slug=SLUG, items=[item])
    desk.save(cropped(OWN), "hero.jpg")
    desk.save(tinted(OWN), "tint.jpg")
    await desk.record("hero.jpg")
    assert (await desk.record("tint.jpg", "/shop"))["attributionText"] == "Photo: Jo"
    assert desk.credited("hero.jpg") == desk.credited("tint.jpg") == ["owner"]


def as_format_1(desk, name):
    (record,) = desk.records(name)
    (path,) = desk.tools.project.glob(f".neural-labs/media/{record.pop('blake3')}/*")
    del record["look"]
    path.unlink()
    (path.parents[1] / f"{record['sha256']}.json").write_text(json.dumps(record | {"schemaVersion": 1}))
    return record


async def test_a_record_with_no_look_lends_that_of_its_file_while_it_is_unchanged(desk):
    await desk.download(A, "old.jpg")
    old = as_format_1(desk, "old.jpg")
    desk.save(UNLIKE_ANY, "heavy.jpg")
    await desk.record("heavy.jpg", "old.jpg")
    assert desk.records("heavy.jpg")[0]["derivedFrom"] == blake3(desk.file("old.jpg").read_bytes()).hexdigest()
    desk.save(cropped(A), "crop.jpg")
    await desk.record("crop.jpg")
    assert desk.records("crop.jpg")[0]["recipe"]["sourceSha256"] == old["sha256"]

    desk.save(OWN, "old.jpg")
    desk.save(cropped(OWN), "own.jpg")
    assert "no provenance record" in await desk.record("own.jpg", expect="error")


@pytest.fixture
async def frames(desk):
    await desk.download(A, "a.jpg")
    names = [f"frames/{number:03}.webp" for number in range(150)]
    for number, name in enumerate(names):
        desk.save(A.crop((number, 0, number + 320, 240)).reduce(2), name)
    for name in "frames/list.json", "frames/._000.webp":
        desk.file(name).write_text("[]")
    return names


async def test_a_folder_of_frames_is_one_call_with_few_descriptors(desk, frames):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/dev/fd"))) + 40, limits[1]))
    try:
        result = await desk.record("frames/", "a.jpg")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert result["fileCount"] == 150 and len(desk.tools.text) <= 400
    assert all(desk.credited(name) == ["A"] and desk.records(name)[0]["look"] for name in frames)


async def test_frames_made_from_frames_are_each_known_by_their_look(desk):
    await desk.download(A, "a.jpg")
    for number in range(2):
        desk.save(photo(10 + number), f"large/{number}.jpg")
        desk.save(photo(10 + number).reduce(2), f"small/{number}.webp")
    await desk.record("large", "a.jpg")
    await desk.record("small", "large")
    assert desk.credited("small/0.webp") == desk.credited("small/1.webp") == ["A"]


async def test_a_folder_is_recorded_whole_or_not_at_all(desk, frames, monkeypatch):
    for name in frames[5:]:
        desk.file(name).unlink()
    await desk.download(B, "frames/z.jpg")
    assert "frames/z.jpg does not look like" in await desk.record("frames", "a.jpg", "error")
    desk.file("frames/z.jpg").unlink()

    def write(self, parts, text, real=Transaction.write):
        if frames[4] in text:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(self, parts, text)

    monkeypatch.setattr(Transaction, "write", write)
    assert "No space" in await desk.record("frames", "a.jpg", "error")


async def test_bad_edits_change_nothing(desk):
    await desk.download(A, "a.jpg")
    desk.save(OWN, "own.jpg")
    desk.file("wrong.jpg").write_bytes(encoded(OWN, "PNG"))
    desk.file("link.jpg").symlink_to("own.jpg")
    desk.file("/site/index.html").write_text("<p>")
    desk.file("many").mkdir()
    for number in range(501):
        desk.file(f"many/{number}.jpg").touch()
    for name, source, words in (
        ("absent.jpg", "a.jpg", "does not exist"),
        ("own.jpg", "own.jpg", "no provenance record"),
        ("own.jpg", "typo.jpg", "neither a file nor an item"),
        ("own.jpg", "/.neural-labs/media/absent.json", "neither a file nor an item"),
        ("own.jpg", "link.jpg", "symlink"),
        ("own.jpg", "/../other/site/a.jpg", "source_path"),
        ("wrong.jpg", "a.jpg", "image/png"),
        ("link.jpg", "a.jpg", "symlink"),
        ("/site/index.html", "a.jpg", "end in one of"),
        ("/site", "a.jpg", "no pictures"),
        ("many", "a.jpg", "limit of 500"),
        ("/.", "a.jpg", "inside the project"),
        ("/.neural-labs/originals", "a.jpg", "outside .neural-labs"),
    ):
        assert words in await desk.record(name, source, "error")
