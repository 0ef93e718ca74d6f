from tests.workspace.conftest import own_network, simulator  # noqa: F401
