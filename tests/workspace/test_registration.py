"""Registration against the real OpenClaw command line."""

import json

import pytest

from entrypoint.config_watch import ConfigWatch
from entrypoint.openclaw import OpenClaw
from entrypoint.registration import Registration
from provider_mcp.core.errors import Refusal

pytestmark = pytest.mark.timeout(300)
ENDPOINT = "http://127.0.0.1:8792/mcp"
UTILITIES = ["resources_list", "resources_read", "prompts_list", "prompts_get"]


def registration_in(deployment, config=None, **env):
    if config is not None:
        deployment.config.parent.mkdir()
        deployment.config.write_text(json.dumps(config))
    return Registration(OpenClaw(deployment.home, deployment.env | env), ENDPOINT, deployment.projects.parent)


async def test_it_keeps_every_other_setting_and_a_repeat_writes_nothing(deployment):
    other = {"url": "http://127.0.0.1:9000/mcp", "transport": "streamable-http"}
    registration = registration_in(
        deployment,
        {
            "gateway": {"mode": "local", "port": 19000},
            "skills": {"load": {"extraDirs": ["${HOME}/own-skills"]}},
            "mcp": {
                "servers": {
                    "other": other,
                    "neural-labs-tools": {
                        "url": "http://127.0.0.1:1234/old",
                        "enabled": False,
                        "requestTimeoutMs": 90_000,
                        "headers": {"X-Team": "${TEAM}"},
                        "toolFilter": {"exclude": ["search_gif"]},
                    },
                }
            },
        },
        TEAM="web",
    )

    await registration.register()

    config = json.loads(deployment.config.read_text())
    assert config["gateway"] == {"mode": "local", "port": 19000}
    assert config["skills"]["load"]["extraDirs"] == ["${HOME}/own-skills", str(deployment.home / "skills")]
    assert config["mcp"]["servers"] == {
        "other": other,
        "neural-labs-tools": {
            "url": ENDPOINT,
            "transport": "streamable-http",
            "enabled": False,
            "connectionTimeoutMs": 5_000,
            "requestTimeoutMs": 90_000,
            "supportsParallelToolCalls": True,
            "headers": {"X-Team": "${TEAM}", "X-Neural-Labs-Client": "openclaw"},
            "toolFilter": {"exclude": ["search_gif", *UTILITIES]},
        },
    }

    def config_files():
        return {path: path.stat().st_mtime_ns for path in deployment.config.parent.glob("openclaw.json*")}

    before = config_files()
    await registration.register()
    assert config_files() == before


async def test_the_wildcards_of_0_1_0_become_exact_names_and_the_operators_entries_stay(deployment):
    entry = {"url": ENDPOINT, "toolFilter": {"exclude": ["${HIDDEN}", "resources_*", "prompts_*", "google_*"]}}

    await registration_in(deployment, {"mcp": {"servers": {"neural-labs-tools": entry}}}, HIDDEN="a_tool").register()

    entry = json.loads(deployment.config.read_text())["mcp"]["servers"]["neural-labs-tools"]
    assert sorted(entry["toolFilter"]["exclude"]) == sorted(["${HIDDEN}", "google_*", *UTILITIES])


async def test_the_watch_follows_an_included_file_and_keeps_the_last_valid_config(deployment):
    await registration_in(deployment, OPENCLAW_GATEWAY_TOKEN="the-operators-own-token").register()
    config = json.loads(deployment.config.read_text())
    assert config["gateway"]["auth"] == {"mode": "token"}
    deployment.config.write_text(json.dumps(config | {"tools": {"$include": "./tools.json5"}}))
    watch = ConfigWatch(OpenClaw(deployment.home, deployment.env))

    for text, hiding, unreadable in [
        ("{}", None, False),
        ("{deny: ['*gif'], /* costly */}", "tools.deny", False),
        ("{", "tools.deny", True),
        ("{}", None, False),
    ]:
        deployment.config.with_name("tools.json5").write_text(text)
        await watch.refresh()
        assert (watch.policy.hiding("search_gif"), watch.unreadable) == ({"main": hiding}, unreadable)

    read = watch.policy
    await watch.refresh()
    assert watch.policy is read, "an unchanged config was read again"


async def test_a_program_under_the_same_name_is_not_mistaken_for_this_server(deployment):
    config = {"mcp": {"servers": {"neural-labs-tools": {"command": "true"}}}}

    with pytest.raises(Refusal, match="openclaw mcp unset neural-labs-tools"):
        await registration_in(deployment, config).register()
    assert json.loads(deployment.config.read_text()) == config
