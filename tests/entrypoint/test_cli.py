"""Starts that cannot work end with one line that names the cause."""

import socket

import pytest

from tests.entrypoint.helpers import entrypoint, free_port


@pytest.fixture
def env(tmp_path):
    return {
        "NEURAL_LABS_PROJECTS_ROOT": str(tmp_path / "workspace/projects"),
        "NEURAL_LABS_WORKSPACE_MCP_PORT": str(free_port()),
        "NEURAL_LABS_WORKSPACE_STATUS_PORT": str(free_port()),
    }


def assert_refused(result, cause):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert cause in result.stderr.splitlines()[-1]


def test_openclaw_is_not_installed(tmp_path, env):
    assert_refused(entrypoint(tmp_path, "run", **env, PATH=str(tmp_path)), "openclaw cannot be started")


def test_the_proxy_is_not_an_address(tmp_path, env):
    result = entrypoint(tmp_path, "run", **env, NEURAL_LABS_WORKSPACE_PROXY_IP="10.0.0.0/8")

    assert_refused(result, "NEURAL_LABS_WORKSPACE_PROXY_IP must be one IP address")


def test_the_status_port_is_taken(tmp_path, env):
    with socket.create_server(("127.0.0.1", int(env["NEURAL_LABS_WORKSPACE_STATUS_PORT"]))):
        assert_refused(entrypoint(tmp_path, "run", **env), "Address already in use")


def test_the_projects_root_cannot_be_made(tmp_path, env):
    (tmp_path / "workspace").touch()

    assert_refused(entrypoint(tmp_path, "run", **env), str(tmp_path / "workspace"))


def test_health_with_nothing_running(tmp_path, env):
    assert_refused(entrypoint(tmp_path, "health", **env), "does not answer")
