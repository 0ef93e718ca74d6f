import subprocess
import sys

import pytest

from tests.clients.agents import Release
from tests.support.source import UVX, publish
from tests.workspace.conftest import own_network, simulator  # noqa: F401


@pytest.fixture(scope="module")
def release(own_network, tmp_path_factory):  # noqa: F811
    """Its path has a space, as many on a Mac do. Only this fixture reaches the package index."""
    folder = tmp_path_factory.mktemp("release")
    repository, cache = publish(folder / "the source"), folder / "cache"
    uvx = [*own_network, UVX, "--cache-dir", cache, "--python", sys.executable]
    newest = ["--from", f"git+{repository.as_uri()}"]
    pinned = ["--from", repository, "--constraints", repository / "requirements.txt"]
    for versions in newest, pinned:
        subprocess.run([*uvx, *versions, "provider-mcp", "--version"], check=True)
    return Release(repository, cache)
