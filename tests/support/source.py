"""The project as its users get it: a git repository, and uv to install from it."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.parts import ROOT

UV, UVX = (Path(sys.executable).with_name(name) for name in ("uv", "uvx"))


def publish(folder):
    """Commits the checkout's present files, but none that git ignores, to a new repository in `folder`."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@test.example"]
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Source"]:
        subprocess.run([*git, *step], check=True, capture_output=True)
    return folder
