import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import httpx
import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport, StreamableHttpTransport

from provider_mcp.demo import launch
from provider_mcp.tools.toolbox import TOOLS
from tests.support.clients import SLUG, Tools


def download(token):
    return {"download_token": token, "project_slug": SLUG, "relative_path": "site/assets/a.jpg", "max_width": 200}


async def test_a_token_from_the_server_works_in_call_and_the_gate_commands_follow(live, run, simulator):
    done = run("call", "pexels_download_media", json.dumps(download(await live.token())), **simulator.env)
    assert (done.returncode, json.loads(done.stdout)["status"], done.stderr) == (0, "downloaded", "")

    page = live.site / "index.html"
    page.write_text("<img alt src=assets/a.jpg>")
    failed = run("audit", SLUG)
    assert failed.returncode == 1
    assert failed.stdout.startswith("error: missing_credit: site/assets/a.jpg")
    page.write_text(page.read_text() + run("credits", SLUG).stdout)
    passed = run("audit", SLUG, "--json")
    assert (passed.returncode, json.loads(passed.stdout)["findings"]) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("call", "search_gif", '{"query": "a"}'), "KLIPY_API_KEY"),
        (("call", "site_media_audit"), "project_slug is required"),
        (("update", "--adopt"), "or --project FOLDER"),
        (("call", "site_media_audit", "{'a': 1}"), "not JSON"),
        (("call", "site_media_audit", "[]"), "one JSON object"),
        (("audit", "absent"), "does not exist"),
        (("credits", "../x"), "project_slug"),
    ],
)
def test_errors_exit_1_without_a_traceback(run, arguments, words):
    done = run(*arguments)
    assert done.returncode == 1
    assert (done.stdout + done.stderr).startswith("Error: ")
    assert words in done.stdout + done.stderr


async def test_call_exits_1_when_an_item_failed(live, run, simulator):
    items = [{"download_token": await live.token(), "name": "a", "role": "card"}, {"download_token": "x", "name": "b"}]
    done = run("call", "site_add_media", json.dumps({"project_slug": SLUG, "items": items}), **simulator.env)
    assert (done.returncode, [item["status"] for item in json.loads(done.stdout)["items"]]) == (1, ["added", "failed"])


def test_call_reads_standard_input_and_the_env_file(run, simulator, tmp_path):
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in simulator.env.items()))
    assert "chmod 600" in run("serve").stderr
    (tmp_path / ".env").chmod(0o600)
    done = run("call", "search_gif", "-", stdin='\ufeff{"query": "cat"}', SSL_CERT_FILE="")
    assert json.loads(done.stdout)["count"] == 12


def test_the_log_level_may_be_in_the_env_file(run, tmp_path):
    assert run("call", "site_media_audit").stderr == ""
    (tmp_path / ".env").touch(0o600)
    (tmp_path / ".env").write_text("NEURAL_LABS_LOG_LEVEL=Info")
    assert " INFO site_media_audit error" in run("call", "site_media_audit").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "--version",
        "call site_media_audit",
        "doctor",
        "usage",
        f"audit {SLUG}",
        f"credits {SLUG}",
        "demo demo",
    ],
)
def test_a_command_ends_quietly_when_its_reader_has_left(run, tmp_path, arguments):
    (tmp_path / "projects" / SLUG / "site").mkdir(parents=True)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        done = run(*arguments.split(), stdout=output)
    assert done.stderr == ""
    assert done.returncode in (-signal.SIGPIPE, 1)  # Rich, which prints the help, exits 1.


async def test_call_shows_progress_on_a_terminal(live, simulator, tmp_path):
    ours, theirs = pty.openpty()
    command = [*launch.COMMAND, "call", "pexels_download_media", json.dumps(download(await live.token()))]
    environment = launch.scratch_environment(tmp_path, simulator.env | {"TERM": "xterm"})
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert json.load(process.stdout)["status"] == "downloaded"
    os.close(ours)
    assert b"100%" in shown


@pytest.mark.parametrize("arguments", [("--help",), ("audit", SLUG), ("credits", SLUG), ("call", "site_media_audit")])
def test_light_commands_do_not_load_fastmcp(run, arguments):
    imported = run(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "provider_mcp.app.cli" in imported
    assert "fastmcp" not in imported


async def test_stdio_gives_the_same_tools_with_progress(tmp_path, simulator):
    environment = launch.scratch_environment(tmp_path, simulator.env | {"NEURAL_LABS_LOG_LEVEL": "debug"})
    arguments = [*launch.COMMAND[1:], "serve", "--stdio"]
    transport = StdioTransport(launch.COMMAND[0], arguments, environment, str(tmp_path), keep_alive=False)
    progress = []

    async def note(done, total, message):
        progress.append(done / total)

    async with Client(transport, progress_handler=note) as client:
        tools = Tools(client, tmp_path)
        assert {tool.name for tool in await client.list_tools()} == TOOLS.keys()
        await tools.download(await tools.token())
    assert progress[-1] == 1


async def test_openclaw_gets_the_text_block_alone(live, server):
    token = await live.token()
    async with Client(StreamableHttpTransport(server.url, headers={"X-Neural-Labs-Client": "openclaw"})) as client:
        for tool, arguments in ("search_gif", {"query": "a"}), ("pexels_preview_media", {"download_tokens": [token]}):
            result = await client.call_tool_mcp(tool, arguments)
            assert ([block.type for block in result.content], result.structured_content) == (["text"], None)
            assert not result.is_error


def test_with_no_keys_the_server_is_healthy_and_doctor_says_what_is_missing(run, tmp_path):
    with launch.serving(tmp_path, {}) as server:
        health = httpx.get(f"{server.origin}/healthz", trust_env=False).json()
        port = server.origin.rpartition(":")[2]
        done = run("doctor", NEURAL_LABS_WORKSPACE_MCP_PORT=port)
        assert "in use" in run("serve", NEURAL_LABS_WORKSPACE_MCP_PORT=port).stderr
    expected = {
        "status": "ok",
        "providerStatus": {},
        **dict.fromkeys(["googleConfigured", "klipyConfigured", "pexelsConfigured", "pixabayConfigured"], False),
        "providers": dict.fromkeys(["googlePlaces", "googleGeocoding", "klipy", "pexels", "pixabay"], False),
        "tools": [name for name in TOOLS if name.startswith("site_")],
    }
    assert health.items() >= expected.items()
    assert done.returncode == 0
    assert done.stdout.count("_API_KEY: missing") == 4
    assert "server: healthy" in done.stdout


def test_doctor_calls_providers_only_when_live(run, simulator):
    assert run("doctor", **simulator.env).returncode == 0
    assert simulator.traffic()["counts"] == {}
    done = run("doctor", "--live", **simulator.env | {"KLIPY_API_KEY": "a-mistaken-key"})
    assert done.returncode == 1
    assert done.stdout.count(": answers") == 8  # Four APIs and four media hosts.
    assert "FAIL  KLIPY: KLIPY rejected the key" in done.stdout
    assert "a-mistaken-key" not in done.stdout
    assert simulator.count("places.googleapis.com") == simulator.count("maps.googleapis.com") == 1
    assert "499 of 500 Google calls left" in run("doctor").stdout


def test_doctor_names_the_fix_for_a_missing_projects_root(run, tmp_path):
    done = run("doctor", NEURAL_LABS_PROJECTS_ROOT=str(tmp_path / "absent"))
    assert done.returncode == 1
    assert "set NEURAL_LABS_PROJECTS_ROOT" in done.stdout


def test_output_is_utf8_whatever_the_locale(run, simulator):
    done = run("call", "search_gif", '{"query": "café"}', PYTHONIOENCODING="ascii", **simulator.env)
    assert json.loads(done.stdout)["results"][0]["title"].endswith("café")
