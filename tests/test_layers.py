import subprocess
import sys
from pathlib import Path

from tests.support.parts import ROOT


def test_imports_point_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_server_loads_no_decoder():
    loaded = "import sys, provider_mcp.app.web; print(*{'av', 'PIL', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True).split() == []
