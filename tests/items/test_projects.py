"""A project's layout, and a server for one project."""

import shutil

import pytest

from tests.items.conftest import Studio
from tests.support.clients import snapshot


def lay_out(studio, text):
    (studio.project / "neural-labs.toml").write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    ("layout", "page", "folder", "url"),
    [
        ('site = "www"\nassets = "img/made"', "www/menu/index.html", "www/img/made", "../img/made/"),
        ('site = "."\nassets = "."', "index.html", ".", ""),
        ('site = "public"\nbuild = "dist"', "team/index.html", "public/assets", "/assets/"),
        (
            '\ufeffbuild = "dist"\r\nsite = "./public/"\r\nurl = "example.com/shop"',
            None,
            "public/assets",
            "/shop/assets/",
        ),
    ],
)
async def test_every_tool_follows_the_layout(studio, layout, page, folder, url):
    lay_out(studio, layout)
    added = await studio.add("a", source=studio.photo("inbox/a.jpg", (90, 60)), credit="Ann", page=page)
    assert f'src="{url}a-90.webp"' in added["html"]
    (item,) = await studio.listed(name=f"{folder}/a")
    assert {studio.project / file["path"] for file in item["files"]} == set((studio.project / folder).glob("a-*"))
    await studio.add("a", replace=True, aspect="1:1")
    await studio.tools.download(await studio.tools.token(), relative_path=f"{folder}/plain.jpg", max_width=100)
    assert "Ann" in await studio.owed(folder)
    await studio.remove("a")
    assert not list((studio.project / folder).glob("a-*")) and not studio.tools.site.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('site = "public"\nassets = img', "line 2"),
        ('site = "public"\n\nasset = "img"', "line 3: asset is not a known key"),
        ('# Ours\n[site]\npath = "public"', "line 2: site must be text"),
        ('url = "https://a.example"\nsite = "../other"', "line 2: site must be a relative path inside"),
        ('site = "/srv/www"', "line 1: site must be a relative path inside"),
        ('site = "."\nassets = ".GIT/hooks"', "line 2: assets must not lie in .git"),
        ('build = ".neural-labs"', "line 1: build must not lie in"),
        ('\nsite = "door/public"', "line 2: door is a symlink"),
        ('exclude = "inbox"', "line 1: exclude must be a list"),
        ('url = "not an address"', "line 1: url must be a web address"),
        ('site = "public"'.encode("utf-16"), "not UTF-8"),
    ],
)
async def test_a_bad_layout_is_named_by_its_line_and_nothing_is_written(studio, tmp_path, text, words):
    lay_out(studio, text)
    (studio.project / "door").symlink_to(tmp_path)
    items = [{"name": "a", "source": studio.photo("a.jpg", (90, 60))}]
    before = snapshot(studio.tools.root)
    error = await studio.tools.error("site_add_media", project_slug="cafe", items=items)
    assert ("neural-labs.toml" in error, words in error, snapshot(studio.tools.root)) == (True, True, before), error


@pytest.mark.parametrize(
    ("path", "line"), [("public/a.jpg", "public"), ("static/a.jpg", "static"), ("index.html", ".")]
)
async def test_a_site_that_lies_elsewhere_gets_the_lines_to_write(studio, path, line):
    studio.photo(path, (90, 60), format="JPEG")
    assert f'site = "{line}"' in await studio.tools.error("site_list_media", project_slug="cafe")
    assert "files" in await studio.call("site_list_media", folder=".")


async def test_items_are_not_lost_when_the_layout_changes(studio):
    await studio.add("team/a", source=studio.photo("a.jpg", (90, 60)), credit="Ann")
    lay_out(studio, 'site = "public"\nassets = "img"')
    advice = "are in site/assets/team/, but neural-labs.toml now puts them in public/img/team/"
    assert advice in (await studio.call("site_list_media"))["note"]
    assert advice in await studio.refused("team/a", replace=True, aspect="1:1")
    (studio.project / "public").mkdir()
    shutil.move(studio.assets, studio.project / "public/img")
    assert [item["name"] for item in await studio.listed()] == ["team/a"]
    assert 'src="img/team/a-60.webp"' in (await studio.add("team/a", replace=True, aspect="1:1"))["html"]
    assert await studio.owed() == {"Ann"}


async def test_markup_is_jsx_or_none_on_request(studio):
    jsx = await studio.add("a", source=studio.photo("a.jpg", (90, 60)), alt="{x} <b>", credit="{Jo}", markup="jsx")
    assert 'srcSet="assets/a-90.avif 90w"' in jsx["html"] and jsx["html"].endswith('"90px"}} /></picture>')
    assert ('alt="&#123;x&#125; &lt;b&gt;"' in jsx["html"], jsx["creditHtml"]) == (True, "&#123;Jo&#125;")
    assert await studio.add("a", source="a", markup="none") == {"name": "a", "status": "added"}


async def test_one_project_of_any_name_needs_no_slug_and_nothing_is_written_beside_it(start, tmp_path):
    (repository := tmp_path / "code/My_Site.v2").mkdir(parents=True)
    async with start(NEURAL_LABS_PROJECT=repository) as tools:
        tools.project = repository
        items = [{"name": "a", "source": Studio(tools).photo("a.jpg", (90, 60))}]
        assert (await tools.ok("site_add_media", items=items))["items"][0]["status"] == "added"
        listed = await tools.ok("site_list_media", project_slug="My_Site.v2", preview=True)
        assert listed["sheet"].startswith(str(tools.state))
        assert "Leave project_slug out" in await tools.error("site_list_media", project_slug="cafe")
        assert not any("project_slug" in str(tool.input_schema) for tool in await tools.client.list_tools())
    assert list(repository.parent.iterdir()) == [repository]
    assert [path.name for path in tools.root.rglob("*")] == ["cafe"]


async def test_a_second_change_of_layout_is_pointed_out_too(studio):
    await studio.add("a", source=studio.photo("a.jpg", (90, 60)))
    studio.assets.rename(studio.tools.site / "img")
    lay_out(studio, 'assets = "pics"')
    assert "site/pics/ does not exist" in (await studio.call("site_list_media"))["note"]


async def test_an_absolute_source_may_spell_the_project_through_a_symlink(studio, tmp_path):
    (tmp_path / "link").symlink_to(studio.project)
    await studio.add("a", source=f"{tmp_path}/link/{studio.photo('a.jpg', (90, 60))}")
