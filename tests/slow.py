"""A pytest plugin that marks whole folders as slow, and starts the slowest first so that parallel runs end together."""

from pathlib import Path

import pytest

# The slowest comes first.
FOLDERS = [Path(__file__).parent / name for name in ("workspace", "robustness", "clients", "shipping")]


def _rank(test):
    return next((rank for rank, folder in enumerate(FOLDERS) if test.path.is_relative_to(folder)), len(FOLDERS))


def pytest_itemcollected(item):
    if _rank(item) < len(FOLDERS):
        item.add_marker(pytest.mark.slow)


def pytest_collection_modifyitems(items):
    items.sort(key=_rank)
