"""The whole job through real clients, started in a site's own folder, in a network that has only loopback."""

import json

import pytest
from PIL import Image

from provider_mcp.app.server import INSTRUCTIONS
from provider_mcp.demo.simulator import pexels
from tests.clients.agents import ClaudeCode, Codex, CodexDirect
from tests.support.clients import MARKERS, SLUG

pytestmark = pytest.mark.timeout(300)
PAGE = "<!doctype html><html lang=en><title>Café</title>\n{media}\n<footer>{credits}</footer>\n"


@pytest.fixture(params=[ClaudeCode, Codex, CodexDirect])
def agent(request, tmp_path, simulator):
    project = tmp_path / "projects" / SLUG
    for folder in "site", "inbox":
        (project / folder).mkdir(parents=True)
    Image.radial_gradient("L").resize((900, 600)).convert("RGB").save(project / "inbox/IMG_4023.jpg")
    (project / ".env").write_text("DATABASE_URL=postgres://localhost/cafe\nsource ./local.sh\n")
    (project / ".env").chmod(0o644)
    simulator.reset()
    return request.param(tmp_path, project, simulator)


def call(agent, tool, **arguments):
    """The result as the model was shown it, which would not parse had it been cut or refused, and its pictures."""
    text, pictures = yield from agent.call(tool, arguments)
    assert text.startswith("{") and '"status":"failed"' not in text, text
    assert not any(marker in text for marker in MARKERS)
    return json.JSONDecoder().raw_decode(text)[0], pictures


def write_page(agent, items):
    media, credits = ("\n".join(item.get(part, "") for item in items) for part in ("html", "creditHtml"))
    yield from agent.write("site/index.html", PAGE.format(media=media, credits=credits))


def look(agent, tool, **arguments):
    result, (sheet,) = yield from call(agent, tool, preview=True, **arguments)
    with Image.open(result["sheet"]) as saved:
        assert sheet.width / sheet.height == pytest.approx(saved.width / saved.height, rel=0.01)
    return result


def test_an_agent_builds_a_credited_page_and_revises_it(agent):
    here = {"project_slug": SLUG}

    def add(*items):
        while True:
            added, _ = yield from call(agent, "site_add_media", **here, items=items)
            if all(item["status"] != "working" for item in added["items"]):
                return added["items"]

    def errors():
        audit, _ = yield from call(agent, "site_media_audit", **here)
        return {finding["code"]: finding for finding in audit["findings"] if finding["severity"] == "error"}

    def job():
        yield
        (own,) = (yield from look(agent, "site_list_media", **here, folder="inbox"))["files"]
        assert INSTRUCTIONS in json.dumps(agent.request)
        photos = (yield from look(agent, "pexels_search_photos", query="lake", limit=8))["results"]
        videos = (yield from look(agent, "pexels_search_videos", query="lake", limit=8))["results"]
        shop, lake, clip = yield from add(
            {"source": own["path"], "name": "shop", "role": "card", "alt": "The shop"},
            {"download_token": photos[0]["downloadToken"], "name": "lake", "role": "card"},
            {"download_token": videos[0]["downloadToken"], "name": "clip", "duration_seconds": 1},
        )
        yield from write_page(agent, [shop, lake, clip])
        assert (yield from errors()) == {}

        listed, _ = yield from call(agent, "site_list_media", **here)
        assert {item["name"]: item["source"] for item in listed["items"]} == {
            "shop": "owner",
            "lake": "pexels",
            "clip": "pexels",
        }
        (other,) = yield from add({"download_token": photos[1]["downloadToken"], "name": "lake", "replace": True})
        yield from call(agent, "site_remove_media", **here, names=["clip"])
        assert "missing_credit" in (yield from errors())
        yield from write_page(agent, [shop, other])
        assert (yield from errors()) == {}
        assert photos[1]["pageUrl"] in (agent.project / "site/index.html").read_text()

    agent.take_turn(job())
    assert {path.name.partition("-")[0] for path in (agent.project / "site/assets").iterdir()} == {"shop", "lake"}


def test_the_longest_search_result_and_an_error_reach_the_model_whole(agent, simulator):
    wide = {"alt": "🌄" * 200, "photographer": "𠮷" * 100}  # Four bytes each, and Codex counts bytes.
    photos = [pexels.photo(10 * number) | wide for number in range(1, 21)]
    simulator.fail("api.pexels.com", "reply", body=json.dumps({"photos": photos}))

    def job():
        yield
        found, _ = yield from call(agent, "pexels_search_photos", query="lake", limit=20)
        assert [result["alt"] for result in found["results"]] == [wide["alt"]] * 20
        refused = yield from agent.call("site_media_audit", {"project_slug": "absent"})
        assert "Error: " in refused.text and "does not exist" in refused.text

    agent.take_turn(job())
