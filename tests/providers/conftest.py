import pytest

from tests.support.web import sample


@pytest.fixture
def reply(request):
    """Given indirectly: a reply of our own, or the name of a recording, which skips the test if it is absent."""
    return sample(request.param) if isinstance(request.param, str) else request.param
