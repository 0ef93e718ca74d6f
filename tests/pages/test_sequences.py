"""Seeded sequences of changes to an item. After each, pages are as if they had been written just then."""

import random
import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

from provider_mcp.demo.simulator import footage

pytestmark = pytest.mark.slow

PAGE = (
    "<!DOCTYPE html>\r\n<TITLE>Café</TITLE><!-- <img src=media:thing> --><?php echo '<b>' ?>\r\n"
    "<P id=a><IMG SRC=media:thing class=wide>\r\n<P id=b><img src='media:thing' alt=Mine width=40 style='border:0'>"
    '<P id=c><a href="media:thing" style="background:url(media:thing)">Open</a>'
    "<UL class=media-credits><LI>Logo by Jo</UL></BODY>"
)
FORMATS = "avif", "webp"
PAGES = {"site/index.php": "cp1252", "site/team/index.html": "utf-16"}


def elements(html):
    """What a browser makes of the two pictures and the credits. A <picture> stays once it is there."""
    tree = LexborHTMLParser(html)
    tags = [(node.tag, node.attributes) for node in tree.css("#a *, #b *") if node.tag != "picture"]
    return tags, [node.text() for node in tree.css("li")]


def replacement(site, chance, step):
    words = {"alt": f"Alt {step}", "credit": chance.choice(["Ana", "Bo", ""])}
    if chance.random() < 0.25:
        return words | {"source": "clip.mp4", "role": chance.choice(["content", "hero", "scrub"])}
    source = site.photo(f"inbox/{step}.png", chance.choice([(120, 80), (90, 60), (64, 96)]))
    role = chance.choice(["content", "hero", "card", "logo"])
    return words | {"source": source, "role": role, "format": "webp" if role == "logo" else chance.choice(FORMATS)}


@pytest.mark.parametrize("seed", range(3))
async def test_pages_follow_any_sequence_of_changes(site, tmp_path, seed):
    chance, commits = random.Random(seed), []
    (site.project / "clip.mp4").write_bytes(footage.mp4(footage.panning(0, 64, 36, 5)))
    for path, encoding in PAGES.items():
        site.write(path, PAGE, encoding)

    def pages():
        return [site.read(path, encoding) for path, encoding in PAGES.items()]

    for step in range(8):
        if commits and chance.random() < 0.2:  # As git restores the assets, and not the pages.
            shutil.rmtree(site.assets)
            shutil.copytree(chance.choice(commits), site.assets)
        else:
            if commits and chance.random() < 0.2:
                await site.remove("thing")
                await site.update()
            await site.add("thing", replace=True, **replacement(site, chance, step))
        commits.append(shutil.copytree(site.assets, tmp_path / f"commit-{step}"))

        before = pages()
        if (await site.update())["changed"]:
            after = pages()
            await site.update(undo=True)
            assert pages() == before
            await site.update()
            assert pages() == after

        for path, encoding in PAGES.items():
            site.write(path.replace("index", "fresh"), PAGE, encoding)
        result = await site.update()
        assert result["changed"] == len(PAGES) and "left" not in result
        assert not [each for each in result["findings"] if each["severity"] == "error"]
        for (path, encoding), text in zip(PAGES.items(), pages(), strict=True):
            assert text.startswith(PAGE.partition("<P ")[0]) and not site.missing(text)
            assert elements(text) == elements(site.read(path.replace("index", "fresh"), encoding)), step
            (site.project / path.replace("index", "fresh")).unlink()
