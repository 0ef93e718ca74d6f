"""Runs the simulator, and prints as one JSON line the environment that points a server at it."""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import uvloop

from provider_mcp.demo.simulator.proxy import run

parser = argparse.ArgumentParser(prog="python -m provider_mcp.demo.simulator", description=__doc__)
parser.add_argument("--port", type=int, default=0, help="a free one unless given")
parser.add_argument("--dir", type=Path, help="where to write ca.pem")
parser.add_argument("--until-eof", action="store_true", help="end when standard input closes")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
    uvloop.run(run(options.port, options.dir or Path(scratch), options.until_eof))
