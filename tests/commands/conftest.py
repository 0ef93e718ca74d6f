import subprocess

import pytest

from provider_mcp.demo import launch


@pytest.fixture
def run(tmp_path):
    """Runs `provider-mcp` in the test's folder, with no key unless given one."""
    port = {"NEURAL_LABS_WORKSPACE_MCP_PORT": str(launch.free_port())}

    def command(*arguments, stdin=None, stdout=subprocess.PIPE, **variables):
        environment = launch.scratch_environment(tmp_path, port | variables)
        streams = {"input": stdin, "stdout": stdout, "stderr": subprocess.PIPE}
        return subprocess.run([*launch.COMMAND, *arguments], cwd=tmp_path, env=environment, text=True, **streams)

    return command
