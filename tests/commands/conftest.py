import subprocess

import pytest

from provider_mcp.demo import launch


@pytest.fixture
def run(tmp_path):
    """Runs `provider-mcp` in the test's folder, with no key unless given one."""
    port = {"NEURAL_LABS_WORKSPACE_MCP_PORT": str(launch.free_port())}

    def command(*arguments, stdin=None, **variables):
        environment = launch.scratch_environment(tmp_path, port | variables)
        return subprocess.run(
            [*launch.COMMAND, *arguments], cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True
        )

    return command
