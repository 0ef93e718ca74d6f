"""The whole job through real clients, started in a site's own folder, in a network that has only loopback."""

import json
import re
import subprocess

import pytest
from PIL import Image

from entrypoint.registration import SKILL
from provider_mcp.app.server import INSTRUCTIONS
from provider_mcp.demo.simulator import pexels
from provider_mcp.tools.toolbox import TOOLS
from tests.clients.agents import ClaudeCode, ClaudeCodeWithManyProjects, Codex, CodexDirect
from tests.support.clients import MARKERS
from tests.support.parts import PATH, need

pytestmark = pytest.mark.timeout(300)
PAGE = "<!doctype html><html lang=en><title>Café</title>\n{media}\n<footer>{credits}</footer>\n"


def with_each(*clients):
    return pytest.mark.parametrize("agent", clients, indirect=True)


@pytest.fixture
def agent(request, tmp_path, simulator, release):
    project = tmp_path / "projects" / "My_Site v2.0"
    for folder in "site", "inbox":
        (project / folder).mkdir(parents=True)
    Image.radial_gradient("L").resize((900, 600)).convert("RGB").save(project / "inbox/IMG_4023.jpg")
    (project / ".env").write_text("DATABASE_URL=postgres://localhost/cafe\nsource ./local.sh\n")
    (project / ".env").chmod(0o644)
    simulator.reset()
    return request.param(tmp_path, project, simulator, release)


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


@with_each(ClaudeCode, Codex, CodexDirect)
def test_an_agent_builds_a_credited_page_and_revises_it(agent):
    def add(*items):
        while True:
            added, _ = yield from call(agent, "site_add_media", items=items)
            if all(item["status"] != "working" for item in added["items"]):
                return added["items"]

    def errors():
        audit, _ = yield from call(agent, "site_media_audit")
        return {finding["code"]: finding for finding in audit["findings"] if finding["severity"] == "error"}

    def job():
        yield
        (own,) = (yield from look(agent, "site_list_media", folder="inbox"))["files"]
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

        listed, _ = yield from call(agent, "site_list_media")
        assert {item["name"]: item["source"] for item in listed["items"]} == {
            "shop": "owner",
            "lake": "pexels",
            "clip": "pexels",
        }
        (other,) = yield from add({"download_token": photos[1]["downloadToken"], "name": "lake", "replace": True})
        yield from call(agent, "site_remove_media", names=["clip"])
        assert "missing_credit" in (yield from errors())
        yield from write_page(agent, [shop, other])
        assert (yield from errors()) == {}
        assert photos[1]["pageUrl"] in (agent.project / "site/index.html").read_text()

    agent.take_turn(job())
    assert {path.name.partition("-")[0] for path in (agent.project / "site/assets").iterdir()} == {"shop", "lake"}


@with_each(ClaudeCodeWithManyProjects, Codex, CodexDirect)
def test_the_longest_search_result_and_an_error_reach_the_model_whole(agent, simulator):
    wide = {"alt": "🌄" * 200, "photographer": "𠮷" * 100}  # Four bytes each, and Codex counts bytes.
    photos = [pexels.photo(10 * number) | wide for number in range(1, 21)]
    simulator.fail("api.pexels.com", "reply", body=json.dumps({"photos": photos}))

    def job():
        yield
        found, _ = yield from call(agent, "pexels_search_photos", query="lake", limit=20)
        assert [result["alt"] for result in found["results"]] == [wide["alt"]] * 20
        refused = yield from agent.call("site_media_audit", {"project_slug": "absent"})
        assert "Error: " in refused.text and re.search("does not exist|only project here", refused.text)

    agent.take_turn(job())


@with_each(ClaudeCode, Codex)
def test_the_plugin_gives_the_model_the_skill(agent):
    last_line = (SKILL / "SKILL.md").read_text().strip().splitlines()[-1]

    def job():
        yield
        yield from agent.read_skill()
        assert json.dumps(last_line)[1:-1] in json.dumps(agent.request)

    agent.take_turn(job())


@with_each(ClaudeCode)
def test_the_plugin_uses_no_key_of_the_site_or_the_shell(agent):
    (agent.project / ".env").write_text("GOOGLE_PLACES_API_KEY=the-sites-own\n")
    agent.environment["KLIPY_API_KEY"] = "the-shells-own"

    def job():
        yield
        yield from call(agent, "site_list_media")
        offered = set(re.findall(rf"mcp__{agent.server}__(\w+)", json.dumps(agent.request)))
        assert {TOOLS[name].provider for name in offered} == {None, "pexels"}

    agent.take_turn(job())


@pytest.mark.parametrize("manifest", ["marketplace.json", "plugin.json"])
def test_claude_codes_validator_accepts_the_plugin(release, tmp_path, manifest):
    command = [need("claude"), "plugin", "validate", "--strict", release.repository / ".claude-plugin" / manifest]
    checked = subprocess.run(command, env={"HOME": tmp_path, "PATH": PATH}, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
