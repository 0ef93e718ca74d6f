"""What owes a credit, what counts as one, and what the audit says of files that it has no record of."""

import base64
import io
import json
import os
import pickle
import re
import shutil
import unicodedata
from importlib import import_module

import av
import pytest
from PIL import ExifTags, Image

from provider_mcp.demo.simulator.messages import KEYS
from provider_mcp.media import look, traits
from provider_mcp.site.leaks import KeyFinder
from provider_mcp.workers.pool import Lane
from tests.support.clients import SLUG

PHOTO = "assets/photo.jpg"


def copy_of(path, kind="WEBP"):
    picture, output = Image.open(path), io.BytesIO()
    picture.crop((picture.width // 10, 0, picture.width, picture.height)).resize((300, 222)).save(output, kind)
    return output.getvalue()


async def test_a_build_owes_the_credit_of_what_it_was_made_from(site):
    await site.tools.download((await site.tools.tokens())[1], "large.jpg", max_width=600)
    copy, dist = copy_of(site.tools.assets / "large.jpg"), site.tools.project / "dist"
    dist.mkdir()
    for name, content in (
        ("index.html", f"<img alt src=data:image/webp;base64,{base64.b64encode(copy).decode()}>".encode()),
        ("Bx3kQ", copy),
    ):
        (dist / "index.html").write_text("<img alt src=Bx3kQ>")
        (dist / name).write_bytes(content)
        assert await site.findings(directory="dist") == [("missing_credit", f"dist/{name}")]
        assert 'directory "dist"' in site.fix()
        (dist / "credits.html").write_text(credits := await site.credits(directory="./dist/"))
        assert credits.count("<li>") == 1
        assert await site.findings(directory="dist") == []
        (dist / "credits.html").unlink()


@pytest.mark.parametrize(("module", "function"), [(look, "thumbnail"), (traits, "of_picture")])
async def test_a_failure_on_one_picture_is_told_and_the_audit_goes_on(site, monkeypatch, module, function):
    site.picture("odd.png", "PNG")
    site.page("<img alt src=odd.png><img alt src=gone.jpg>")
    real = getattr(module, function)
    monkeypatch.setattr(module, function, lambda file: {}["fault"] if is_png(file) else real(file))
    monkeypatch.setattr(Lane, "run", in_this_process)
    assert (await site.findings())[:2] == [("broken_reference", "index.html"), ("unchecked", "odd.png")]


def is_png(file):
    return os.pread(file.fileno(), 4, 0) == b"\x89PNG"


async def in_this_process(_, job, *arguments, **named):
    return getattr(import_module(job.__module__), job.__name__)(*arguments, **named)


async def test_the_directory_is_in_the_project_and_never_holds_the_originals(site):
    await site.tools.add((await site.tools.tokens())[1], "gone")
    await site.tools.ok("site_remove_media", project_slug=SLUG, names=["gone"])
    site.page()
    assert await site.findings(directory=".") == [("private_file", ".neural-labs"), ("broken_reference", ".")]
    for directory, words in ("../x", '".."'), ("/etc", '".."'), (".neural-labs", '".."'), ("dist", "no dist/ folder"):
        assert words in await site.tools.error("site_media_audit", project_slug=SLUG, directory=directory)


async def test_nothing_that_a_script_may_use_is_called_unused(site):
    (site.tools.assets / "photo.jpg").rename(stock := site.tools.project / "photo.jpg")
    site.write("index.html", site.credit)
    for name, path, text in (
        ("hero.jpg", "a.js", '"/bakery/assets/hero.jpg"'),
        ("café.jpg", "a.js", r'"assets/caf\u00e9.jpg"'),
        ("hero (1).jpg", "a.js", "f(1,'assets/hero (1).jpg')"),
        ("jo's, too.jpg", "a.json", '["jo\'s, too.jpg"]'),
        ("a b.jpg", "a.md", "See ![it](assets/a%20b.jpg)."),
        ("hero.jpg", "A.vue", "<img :src=\"require('@/assets/hero.jpg')\">"),
        ("hero.jpg", "a.astro", "---\nimport hero from '../assets/hero.jpg'\n---"),
        ("frames/f_007.jpg", "a.js", "`${base}/f_${pad(n)}.jpg`"),
        ("frames/007.jpg", "a.js", "'assets/frames/' + n + '.jpg'"),
    ):
        site.write(f"assets/{name}", stock.read_bytes())
        assert await site.findings() == [("unused", f"assets/{name}")]
        site.write(path, text)
        assert await site.findings() == [], text
        for made in path, f"assets/{name}":
            (site.tools.site / made).unlink()


async def test_an_unused_item_is_removed_as_the_fix_says_and_its_credit_goes_stale(site):
    added = await site.tools.add((await site.tools.tokens())[1], "menu/spare")
    site.page(added["html"] + added["creditHtml"])
    assert await site.findings() == []
    site.page(added["creditHtml"])
    assert [code for code, _ in await site.findings()] == ["unused"]
    await site.tools.ok("site_remove_media", project_slug=SLUG, names=re.search(r"\[.*\]", site.fix())[0])
    assert await site.findings() == [("stale_credit", "index.html")]


async def test_the_owners_photo_saved_over_stock_is_nobodys(site):
    site.write("index.html", f"<img alt src={PHOTO}>")
    site.picture(PHOTO, size=(300, 200))
    assert await site.findings() == [("modified", PHOTO)]
    assert await site.credits() == ""
    source = re.search(r"source_path (\S+)\.", site.fix())[1]
    shutil.copytree(site.tools.site, renamed := site.tools.project / "renamed")
    (renamed / PHOTO).rename(renamed / "assets/own.jpg")
    (renamed / "index.html").write_text("<img alt src=assets/own.jpg>")
    assert await site.errors(directory="renamed") == []
    await site.tools.ok("site_record_edit", project_slug=SLUG, relative_path=f"site/{PHOTO}", source_path=source)
    assert await site.findings() == [("missing_credit", PHOTO)]


async def test_stock_changed_in_place_keeps_its_credit_and_does_not_block(site):
    await site.tools.download(site.token, "large.jpg", max_width=600)
    site.write("assets/large.jpg", copy_of(site.tools.assets / "large.jpg", "JPEG"))
    site.page("<img alt src=assets/large.jpg>")
    assert (await site.findings(), site.audit["ok"]) == ([("modified", "assets/large.jpg")], True)
    both = dict.fromkeys(("relative_path", "source_path"), "site/assets/large.jpg")
    await site.tools.ok("site_record_edit", project_slug=SLUG, **both)
    assert await site.findings() == []


async def test_an_owners_file_owes_only_the_words_that_it_was_given(site):
    items = [{"name": "plain", "source": "plain.jpg"}, {"name": "shot", "source": "shot.jpg", "credit": "© Jo & Al"}]
    for item in items:
        site.picture(f"../{item['source']}", size=(300, 200))
    added = (await site.tools.ok("site_add_media", project_slug=SLUG, items=items))["items"]
    site.page(html := "".join(item["html"] for item in added))
    assert [code for code, _ in await site.findings()] == ["missing_credit"]
    assert "© Jo & Al" in site.fix()
    credits = await site.credits()
    assert credits.count("<li>") == 2
    site.page(html + credits)
    assert await site.findings() == []


@pytest.mark.parametrize(
    ("credit", "shown", "not_shown"),
    [
        (
            "Ana",
            ["<li>Bob</li><li>Ana</li><li>Cy</li>", "Ana's photo", "撮影Anaさん"],
            ["Banana bread", "Anatomy", "an a"],
        ),
        ("© Jo Li", ["Photo© <b>J</b>o <a> Li</a>."], ["© Jo Lind"]),
        ("山田花子", ["撮影は山田花子です"], ["山田"]),
    ],
)
async def test_an_owners_credit_counts_as_whole_words(site, credit, shown, not_shown):
    site.picture("../shot.jpg", size=(60, 40))
    items = [{"name": "shot", "source": "shot.jpg", "credit": credit}]
    html = (await site.tools.ok("site_add_media", project_slug=SLUG, items=items))["items"][0]["html"]
    for text in shown + not_shown:
        site.page(html + text)
        assert [code for code, _ in await site.errors()] == ["missing_credit"] * (text in not_shown), text


async def test_a_clone_without_the_records_is_warned_of_the_credits_in_its_files(site):
    added = await site.tools.add(site.token, "lake")
    shutil.rmtree(site.tools.project / ".neural-labs")
    site.write("index.html", added["html"])
    assert ((await site.findings())[0][0], site.audit["ok"]) == ("missing_credit", True)
    assert site.creator["name"] in site.fix()
    site.write("index.html", added["html"] + site.credit)
    assert "missing_credit" not in dict(await site.findings())


async def test_credits_as_people_write_them(site):
    site.old_stock("assets/old.jpg", 7, "José Müller")
    site.page("<img alt src=assets/old.jpg>")
    credit = '<a href="https://www.pexels.com/@old-7">José Müller</a>'
    for path, content in (
        ("credits.html", unicodedata.normalize("NFD", credit)),
        ("credits.html", credit.encode("windows-1252")),
        ("credits.html", 'José Müller, <a href="https://www.pexels.com/de-de/foto/alt-7/">Pexels</a>'),
        ("credits.php", f"<?php if ($a > 1) include 'top.php'; ?><p>{credit}"),
    ):
        site.write(path, content)
        assert await site.findings() == [], content
        (site.tools.site / path).unlink()
    site.write("app.js", f"render({json.dumps(credit)})")
    assert await site.findings() == [("missing_credit", "assets/old.jpg")]
    site.page("<img alt src=assets/old.jpg><script src=app.js></script>")
    credit = credit.replace("@old-7", "photo/old-7/")
    for code, counts in ("render", False), ('h("ul", {className: "media-credits"}).append', True):
        site.write("app.js", f"{code}({json.dumps(credit)})")
        assert await site.findings() == [("missing_credit", "assets/old.jpg")] * (not counts)


async def test_the_fix_of_a_missing_credit_works_as_written(site):
    site.write("index.html", image := f"<img alt src={PHOTO}>")
    assert await site.findings() == [("missing_credit", PHOTO)]
    site.write("index.html", image + re.search("<ul.*</ul>", site.fix())[0])
    assert (await site.tools.ok("site_update_pages", project_slug=SLUG))["findings"] == []


async def test_a_file_named_as_a_download_is_likely_stock_until_it_is_credited(site):
    site.picture(name := "pexels-jo-example-1234567.jpg")
    for link, likely in ("", True), ("photo/a-cafe-1234567/", False), ("@jo-example", False):
        site.page(f"<img alt src={name}><a href=https://www.pexels.com/{link}>Jo</a>")
        assert (("likely_stock", name) in await site.findings()) == likely


async def test_the_fix_of_likely_stock_finds_the_photo(site):
    site.picture(name := f"pexels-photo-{site.page_url.rstrip('/').rpartition('-')[2]}-1024x683.jpeg")
    (site.tools.assets / "photo.jpg").unlink()
    site.write("index.html", f"<img alt src={name}>")
    assert await site.findings() == [("likely_stock", name)]
    (found,) = (await site.tools.ok("pexels_search_photos", query=site.fix().split()[-1]))["results"]
    assert site.creator["name"] in json.dumps(found)


async def test_location_data(site):
    site.page()
    for name, latitude in ("a.jpg", 51), ("b.png", 51), ("c.webp", 51), ("d.avif", 51), ("no-fix.jpg", 0):
        exif = Image.Exif()
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (latitude, 0, 0)}
        Image.new("RGB", (32, 32)).save(site.tools.site / name, exif=exif)
    with av.open(site.tools.site / "e.mp4", "w") as container:
        container.metadata["location"] = "+51.5000-000.1200/"
        stream = container.add_stream("h264", 25, width=64, height=64)
        container.mux([*stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 64)))), *stream.encode()])
    assert await site.errors() == [("location_data", "a.jpg")]
    assert site.fix().endswith(": a.jpg, b.png, c.webp, d.avif, e.mp4")
    (inbox := site.tools.project / "inbox").mkdir()
    for name in site.fix().rpartition(": ")[2].split(", "):
        (site.tools.site / name).rename(inbox / name)
    added = await site.tools.ok("site_add_media", project_slug=SLUG, items=[{"source": "inbox/a.jpg", "name": "a"}])
    site.page(added["items"][0]["html"])
    assert await site.findings() == []


async def test_a_relative_share_image(site):
    for url, findings in (PHOTO, [("share_image", "index.html")]), (f"https://cafe.example/{PHOTO}", []):
        site.page(f"<meta property=og:image content={url}>")
        assert await site.findings() == findings


async def test_keys_in_other_encodings_and_by_chance(site):
    site.page()
    key, chance = KEYS["PEXELS_API_KEY"], "AIza" + "x" * 35
    source_map = base64.b64encode(json.dumps({"sourcesContent": [f"key = '{key}'"]}).encode()).decode()
    for path, content, leaks in (
        *(("notes.txt", f"Key: {key}".encode(encoding), True) for encoding in ("utf-16", "utf-16-be")),
        ("a.js", f"//# sourceMappingURL=data:application/json;charset=utf-8;base64,{source_map}", True),
        ("a.js", f"const key = '{chance}'", True),
        ("a.svg", f'<svg><image href="data:image/png;base64,{"A" * 76}\n{"Q" * 36}/{chance}\nAAAA"/></svg>', False),
        ("huge.log", "x" * (17 * 2**20 - 9) + key, True),
    ):
        site.write(path, content)
        assert await site.findings() == [("leaked_key", path)] * leaks, path
        (site.tools.site / path).unlink()


def test_what_a_worker_is_sent_finds_a_key_and_does_not_hold_it():
    for key in KEYS.values():
        sent = pickle.dumps(KeyFinder([key], KEYS))
        assert pickle.loads(sent).found_in(f"x{key}x".encode())
        assert not any(key[start : start + 5].encode() in sent for start in range(len(key) - 4))


async def test_used_elsewhere_follows_the_other_project(site):
    site.page()
    (site.tools.root / "pub").mkdir()
    await site.tools.download((await site.tools.tokens())[1], project_slug="pub", max_width=100)
    assert await site.findings() == []
    item = {"download_token": site.token, "name": "same", "role": "card"}
    await site.tools.ok("site_add_media", project_slug="pub", items=[item])
    assert await site.findings() == [("used_elsewhere", PHOTO)]
    await site.tools.ok("site_remove_media", project_slug="pub", names=["same"])
    assert await site.findings() == []
