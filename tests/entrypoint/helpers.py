import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.parts import ROOT

ENTRYPOINT = str(Path(sys.executable).with_name("workspace-entrypoint"))
# The command runs this checkout's code, even if it was installed from another.
THIS_CHECKOUT = {"PYTHONPATH": str(ROOT)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def entrypoint(home, *arguments, **env):
    """Run the installed command to its end, with `home` as its only surroundings."""
    env = {"HOME": str(home), "PATH": os.defpath, **THIS_CHECKOUT, **env}
    return subprocess.run([ENTRYPOINT, *arguments], cwd=home, env=env, capture_output=True, text=True)
