"""What an update does to an element of the class media-credits, and what it leaves there."""

import shutil
import tarfile
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.pages.conftest import TRICKY, Day

OWN = '<li>Logo by Jo</li><!-- Keep --><li>Icons by <a href="https://icons.example/">Icons</a></li>'


def entries(html):
    return [node.text().strip() for node in LexborHTMLParser(html).css("li")]


@pytest.fixture
def old(tmp_path):
    """A project of 0.2.0, whose page has pasted markup and two credits."""
    with tarfile.open(Path(__file__).parents[1] / "items/written-by-0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path)
    day = Day(tmp_path / "projects/cafe")
    day.page = (day.project / "site/index.html").read_text()
    return day


def test_any_element_but_a_list_gets_one_line(first):
    assert LexborHTMLParser(first('<p class="small media-credits">Credits</p>')).css_first("p").text() == TRICKY


@pytest.mark.parametrize(
    "text",
    [
        '<ul class="media-credits"><?= $list ?></ul>',
        '<div><p class="media-credits">a</div><p>b',
        '<body class="media-credits"><h1>Credits</h1></body>',
        '<p class="media-credits"><div>The rest of the page</div></p>',
        '<p class="media-credits">Site by <a href="https://studio.example/">us</a></p>',
    ],
)
def test_code_and_the_authors_markup_are_never_replaced(first, text):
    assert first(text, "site/a.php") == text
    assert "media-credits element holds code or other markup" in first.left[0]


def test_the_authors_entries_stay_in_a_list(first):
    filled = first(f'<ul class="media-credits">{OWN}</ul>')
    assert entries(filled) == ["Logo by Jo", "Icons by Icons", TRICKY]
    shutil.rmtree(first.project / "site/assets/our café")
    assert first(filled) == f'<ul class="media-credits">{OWN}</ul>'


async def test_the_credit_of_a_forgotten_item_goes(site):
    await site.item("tea", (60, 40), credit="Photo: Al")
    assert entries(await site.updated(f'<ul class="media-credits">{OWN}</ul>'))[-1] == "Photo: Al"
    await site.call("site_remove_media", names=["tea"], forget=True)
    assert await site.updated() == f'<ul class="media-credits">{OWN}</ul>'


def test_a_page_of_0_2_0_only_gains_the_mark_of_an_owners_credit(old):
    assert old(old.page) == old.page.replace("<li>Photo: Al", "<li data-owner>Photo: Al")


@pytest.mark.parametrize("end", ["</li>", "\n"])
def test_a_pasted_credit_goes_with_the_last_file_that_owes_it(old, end):
    for path in old.project.glob("site/assets/*"):
        if not path.name.startswith("hero"):
            path.unlink()
    text = old.page.replace("</ul>", "<li>Mine</li></ul>").replace("</li>", end)
    assert entries(old(text)) == ["Photo: Al", "Mine"]


def test_a_copy_of_the_site_without_its_records_keeps_its_stock_credits(old):
    shutil.rmtree(old.project / ".neural-labs")
    assert old(old.page) == old.page
