"""From an empty home to an agent that builds a credited page, through the real OpenClaw."""

import base64
import hashlib
import io
import json
import re

import httpx
import pytest
from PIL import Image, ImageChops, ImageStat

from entrypoint.registration import SKILL
from provider_mcp.sources.registry import KEY_VARIABLES
from provider_mcp.tools.toolbox import TOOLS
from tests.workspace import model
from tests.workspace.deployment import Deployment, wait_for

pytestmark = pytest.mark.timeout(400)
PREFIX = "neural-labs-tools__"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, simulator):
    with Deployment(tmp_path_factory.mktemp("agent")) as workspace:
        # One key in ./.env, which OpenClaw would read for itself, and the rest in the environment.
        env = {name: value for name, value in simulator.env.items() if name != "NO_PROXY"}
        (workspace.home / ".env").touch(0o600)
        (workspace.home / ".env").write_text(f"PEXELS_API_KEY={env.pop('PEXELS_API_KEY')}\n")
        # The simulator forwards nothing, so a request that took this proxy would not reach the MCP server.
        workspace.start(**env, HTTP_PROXY=env["HTTPS_PROXY"]).until_healthy()
        workspace.configure(model.CONFIG)
        wait_for(lambda: "hot reload applied" in workspace.log)
        yield workspace


def take_turn(workspace, script):
    with model.scripted(script):
        workspace.run("openclaw", "agent", "--session-key", f"agent:main:{script.__name__}", "-m", "Go on.")
    assert script.gi_frame is None, "the turn ended before the script did"


def last_result(request):
    return model.text_of([message for message in request["messages"] if message["role"] == "tool"][-1])


def unwrapped(text):
    """The JSON inside OpenClaw's warning about outside content. It would not parse if it had been cut."""
    return json.loads(re.search(r"^---\n(.*)\n<<<END_EXTERNAL", text, re.DOTALL | re.MULTILINE)[1])


def call(tool, **arguments):
    """Call a tool as the skill says to. Returns its result, and the request that brought it to the model."""
    request = yield "tool_call", {"id": PREFIX + tool, "args": arguments}
    result = unwrapped(last_result(request))["result"]
    assert "structuredContent" not in last_result(request)
    (block,) = result["content"]
    assert not block["text"].startswith("Error:"), block["text"]
    return json.loads(block["text"]), request


def pictures(request):
    parts = [part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"]]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


def test_the_first_start_makes_a_private_quiet_config_with_a_token_that_is_enforced(workspace):
    config = json.loads(workspace.config.read_text())
    token = config["gateway"]["auth"]["token"]

    assert workspace.config.stat().st_mode & 0o777 == 0o600
    assert config["agents"]["defaults"]["workspace"] == str(workspace.projects.parent)
    assert config["update"]["checkOnStart"] is config["telemetry"]["enabled"] is False
    assert len(token) == 64
    assert token not in workspace.log
    with httpx.Client(base_url="http://127.0.0.1:18789", trust_env=False, timeout=60) as client:
        body = {"tool": "sessions_list", "args": {}}
        assert client.post("/tools/invoke", json=body).status_code == 401
        assert client.post("/tools/invoke", json=body, headers={"Authorization": f"Bearer {token}"}).is_success


def test_the_agent_is_told_of_the_skill_and_finds_the_tools(workspace):
    def discover():
        prompt = model.text_of((yield)["messages"][0])
        location = re.search(r"<name>neural-labs-tools</name>.*?<location>(.*?)</location>", prompt, re.DOTALL)
        request = yield "read", {"path": location[1]}
        assert (SKILL / "SKILL.md").read_text().strip() in last_result(request)

        for words, tool in [
            ("stock photos", "pexels_search_photos"),
            ("find a local business", "google_places_search"),
            ("gif", "search_gif"),
            ("pixabay video", "pixabay_search_videos"),
            ("website media credits", "site_media_credits"),
        ]:
            hits = unwrapped(last_result((yield "tool_search", {"query": words})))
            assert PREFIX + tool in [hit["name"] for hit in hits]

        for tool in TOOLS:
            described = last_result((yield "tool_describe", {"id": PREFIX + tool}))
            assert all(argument in described for argument in TOOLS[tool].arguments.input_schema().get("required", []))
        assert "Unknown tool" in last_result((yield "tool_describe", {"id": PREFIX + "resources_list"}))

    take_turn(workspace, discover())


def test_the_agent_searches_looks_installs_credits_and_revises(workspace):
    project = workspace.projects / "lake-cabins"
    (project / "inbox").mkdir(parents=True)
    Image.radial_gradient("L").resize((1200, 900)).save(project / "inbox/cabin.jpg")
    here = {"project_slug": project.name}

    def build():
        yield
        found, request = yield from call("pexels_search_photos", query="mountain lake", preview=True)
        tokens = [result["downloadToken"] for result in found["results"]]
        assert len(set(tokens)) == 12
        assert [json.dumps(request).count(token) for token in tokens] == [1] * 12

        assert not pictures(request)
        (seen,) = pictures((yield "view_image", {"path": found["sheet"]}))
        with Image.open(found["sheet"]) as written:
            difference = ImageChops.difference(seen.convert("RGB").resize(written.size), written.convert("RGB"))
        assert max(ImageStat.Stat(difference).mean) < 5

        # The server checks every signature, so this passes only if no token was masked or cut.
        sheet, _ = yield from call("pexels_preview_media", download_tokens=tokens)
        assert list(sheet["tokens"].values()) == tokens

        saved, _ = yield from call(
            "pexels_download_media", download_token=tokens[0], relative_path="site/assets/plain.jpg", **here
        )
        assert hashlib.sha256((project / "site/assets/plain.jpg").read_bytes()).hexdigest() == saved["sha256"]
        assert (project / saved["provenancePath"]).is_file()

        items = [
            {"download_token": tokens[2], "name": "hero", "role": "hero", "alt": "A lake"},
            {"source": "inbox/cabin.jpg", "name": "cabin", "role": "card", "alt": "A cabin"},
        ]
        added, _ = yield from call("site_add_media", items=items, **here)
        while "working" in [item["status"] for item in added["items"]]:
            added, _ = yield from call("site_add_media", items=items, **here)
        assert [item["status"] for item in added["items"]] == ["added", "added"]

        page = "<!doctype html>" + "".join(item["html"] for item in added["items"])
        index = f"projects/{project.name}/site/index.html"
        yield "write", {"path": index, "content": page}
        audit, _ = yield from call("site_media_audit", **here)
        assert "missing_credit" in [finding["code"] for finding in audit["findings"]]

        credits, _ = yield from call("site_media_credits", **here)
        yield "write", {"path": index, "content": page + credits["credits"]}
        audit, _ = yield from call("site_media_audit", **here)
        assert audit["ok"] is True

        removed, _ = yield from call("site_remove_media", names=["cabin"], **here)
        assert removed["items"][0]["stillUsedOn"]
        listed, _ = yield from call("site_list_media", **here)
        assert [item["name"] for item in listed["items"] if item.get("role")] == ["hero"]

    take_turn(workspace, build())
    assert (project / "site/assets/hero-1280.avif").is_file()


def test_neither_the_gateway_nor_the_agents_shell_has_a_provider_key(workspace, simulator):
    seen = [str(workspace.listener(18789).environ())]

    def look():
        yield
        seen.append(last_result((yield "exec", {"command": "env | cut -d= -f1"})))

    take_turn(workspace, look())

    for environment in seen:
        assert "HTTP_PROXY" in environment
        assert not [name for name in KEY_VARIABLES if name in environment]
    assert not [name for name in KEY_VARIABLES if simulator.env[name] in workspace.log]


@pytest.mark.parametrize(
    "patch",
    [
        {
            "mcp": {
                "servers": {
                    "neural-labs-tools": {"toolFilter": {"include": ["google_*", "site_*"], "exclude": ["*_audit"]}}
                }
            }
        },
        {"tools": {"profile": "minimal", "alsoAllow": [PREFIX + "pexels_*"], "deny": ["*_VIDEOS"]}},
        {
            "tools": {"profile": "minimal", "allow": ["read", PREFIX + "site_*", PREFIX + "search_gif"]},
            "agents": {"entries": {"main": {"tools": {"profile": "coding", "deny": [PREFIX + "site_add_media"]}}}},
        },
    ],
    ids=["filter", "profile", "agent"],
)
def test_the_catalog_lists_exactly_the_tools_that_the_model_is_given(workspace, patch, request):
    login, given = (request.node.callspec.id, workspace.add_member(request.node.callspec.id)), []
    before = workspace.config.read_text()

    def look():
        names = [tool["function"]["name"] for tool in (yield)["tools"]]
        given.extend(name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX))

    def change_config(change):
        reloads = workspace.log.count("config change detected")
        change()
        wait_for(lambda: workspace.log.count("config change detected") > reloads)

    script = look()
    script.__name__ = login[0]
    try:
        # Without Tool Search, the request names every tool.
        change_config(lambda: workspace.configure(patch | {"tools": patch.get("tools", {}) | {"toolSearch": False}}))
        wait_for(lambda: len(workspace.catalog(login)["mcp"]["tools"]) < len(TOOLS))
        take_turn(workspace, script)
        assert given
        assert sorted(given) == sorted(workspace.catalog(login)["mcp"]["tools"])
    finally:
        change_config(lambda: workspace.config.write_text(before))
        wait_for(lambda: len(workspace.catalog(login)["mcp"]["tools"]) == len(TOOLS))
