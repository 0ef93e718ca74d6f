"""Every link between the manual's pages leads somewhere, and the README links to every page."""

import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.parts import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def links(page):
    """The file and the fragment of each link or picture that stays in the repository."""
    for block in MarkdownIt().parse(page.read_text()):
        for token in block.children or ():
            if token.type in ("link_open", "image"):
                url = urlsplit(token.attrGet("href") or token.attrGet("src"))
                if not url.scheme:
                    yield (page.parent / url.path if url.path else page).resolve(), url.fragment


def anchors(page):
    """As GitHub names them."""
    tokens = MarkdownIt().parse(page.read_text())
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_resolves(page):
    for file, fragment in links(page):
        assert file.exists()
        assert not fragment or fragment in anchors(file), file


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    linked = {file for file, _ in links(readme)}

    assert {page.resolve() for page in PAGES if page != readme} <= linked
