"""Starting, failing and stopping, with the real MCP server and the real gateway."""

import json
import signal

import pytest

from tests.entrypoint.helpers import ENTRYPOINT
from tests.workspace.deployment import get, wait_for

pytestmark = pytest.mark.timeout(400)
MCP, GATEWAY = 8792, 18789


def test_health_is_503_until_both_are_ready_and_sigterm_ends_it_with_0(deployment):
    seen = []

    def healthy():
        if reply := deployment.health():
            state = reply.status_code, reply.json()["mcpReady"], reply.json()["gatewayReady"]
            if state not in seen:
                seen.append(state)
                if state == (503, True, False):
                    assert deployment.run(ENTRYPOINT, "health", check=False).returncode == 1
        return reply and reply.is_success

    deployment.start()
    wait_for(healthy)

    assert seen == [(503, False, False), (503, True, False), (200, True, True)]
    assert get(f"http://127.0.0.1:{GATEWAY}/readyz").is_success
    assert json.loads(deployment.run(ENTRYPOINT, "health").stdout)["status"] == "ok"
    assert len(deployment.processes()) >= 3

    deployment.process.terminate()

    assert deployment.ended() == 0
    assert deployment.log.index("Stopped the gateway") < deployment.log.index("Stopped the MCP server")


@pytest.mark.parametrize(
    ("port", "sent", "message"),
    [
        (MCP, signal.SIGKILL, "The MCP server was killed by signal 9"),
        (MCP, signal.SIGSTOP, "No answer from the MCP server"),
        (GATEWAY, signal.SIGKILL, "The gateway was killed by signal 9"),
    ],
    ids=["mcp killed", "mcp frozen", "gateway killed"],
)
def test_a_failed_child_ends_everything(deployment, port, sent, message):
    deployment.start().until_healthy()

    deployment.listener(port).send_signal(sent)

    assert deployment.ended() == 1
    assert f"Error: {message}" in deployment.log


def test_a_request_for_a_restart_is_honoured_and_a_plain_exit_is_not_taken_for_one(deployment):
    deployment.start().until_healthy()
    mcp, gateway = deployment.listener(MCP), deployment.listener(GATEWAY)

    deployment.configure({"gateway": {"port": 18800}})

    wait_for(lambda: deployment.health().status_code == 503)
    deployment.until_healthy()
    assert deployment.listener(18800) != gateway
    assert deployment.listener(MCP) == mcp

    deployment.listener(18800).terminate()

    assert deployment.ended() == 1
    assert "Error: The gateway exited with status 0" in deployment.log


def test_sigterm_during_registration_ends_it_with_0(deployment):
    deployment.start()
    wait_for(lambda: deployment.config.exists() and len(deployment.processes()) >= 3)

    deployment.process.terminate()

    assert deployment.ended() == 0
    assert json.loads(deployment.config.read_text())["gateway"]["mode"] == "local"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"gateway": {"mode": "local"}, "mcpServers": {}}', "mcpServers"), ('{"gateway": {', "JSON5")],
)
def test_an_invalid_config_is_named_and_left_as_it_is(deployment, text, cause):
    deployment.config.parent.mkdir()
    deployment.config.write_text(text)

    assert deployment.start().ended() == 1

    error = deployment.log.splitlines()[-1]
    assert error.startswith(f"Error: The OpenClaw config {deployment.config} is invalid")
    assert cause in error
    assert deployment.config.read_text() == text


def test_a_config_that_the_gateway_refuses_is_named(deployment):
    deployment.config.parent.mkdir()
    deployment.config.write_text('{"telemetry": {"enabled": false}}')

    assert deployment.start().ended() == 1

    assert f"Error: The gateway refused to start with {deployment.config}" in deployment.log
