"""Real programs that some tests drive. `.ci/parts` installs them; outside CI a missing one skips."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PARTS = Path(os.environ.get("NEURAL_LABS_PARTS", ROOT / ".parts"))
PATH = os.pathsep.join([str(PARTS / "bin"), os.environ["PATH"]])


def need(program):
    """The path of `program`, from the installed parts or else from PATH."""
    found = shutil.which(program, path=PATH)
    if not found:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"{program} is not installed; .ci/parts installs it")
    return found
