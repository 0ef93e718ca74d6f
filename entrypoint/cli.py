"""The workspace-entrypoint command."""

import asyncio
import logging
import sys
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from cyclopts import App

from entrypoint.members import Members
from provider_mcp import __version__
from provider_mcp.core import logs
from provider_mcp.core.errors import Refusal
from provider_mcp.core.output import command_output
from provider_mcp.core.settings import load_settings
from provider_mcp.sources.registry import KEY_VARIABLES
lazy from entrypoint.workspace import Workspace  # So that the frequent health check stays light.

app = App(name="workspace-entrypoint", help="Run and look after the workspace.", version=__version__)
members = App(name="members", help="Choose who may open the plugin page.")
app.command(members)


@app.command
def run() -> None:
    """Run the MCP server, the OpenClaw gateway and the status port, until SIGTERM or a failure."""
    settings = load_settings(KEY_VARIABLES)
    logs.configure(settings)
    logging.getLogger("entrypoint").setLevel(logs.log.level)
    asyncio.run(Workspace(settings).run())


@app.command
def health() -> None:
    """Print the workspace's health. Exit with 0 only if the MCP server and the gateway are ready."""
    port = load_settings(KEY_VARIABLES).status_port
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/healthz")
        reply = connection.getresponse()
        print(reply.read().decode(errors="replace"))
    except (OSError, HTTPException) as error:
        raise Refusal(f"The status port {port} does not answer: {error}. Is the workspace running?") from None
    sys.exit(0 if reply.status == HTTPStatus.OK else 1)


@members.command
def add(name: str, /) -> None:
    """Admit a new or a disabled member, and print the page's address and, as the last line, their token.

    Parameters
    ----------
    name
        A login name or an email address. Under single sign-on, the name that the proxy sends.
    """
    token = _members().add(name)
    page = f"http://127.0.0.1:{load_settings(KEY_VARIABLES).status_port}/settings/plugins"
    print(f"Added {name}, who can sign in at {page} or at that path of your public address.")
    print(f"Their password is this token. Pass it on now; it cannot be shown again.\n{token}")


@members.command
def disable(name: str, /) -> None:
    """Shut a member out, from their next request on."""
    _members().disable(name)
    print(f"Disabled {name}.")


@members.command(name="list")
def list_members() -> None:
    """Print each member's name, state, and the day on which their token was issued."""
    everyone = _members().all()
    if not everyone:
        print("No members yet. Add one with: workspace-entrypoint members add NAME", file=sys.stderr)
    width = max((len(member.name) for member in everyone), default=0)
    for member in everyone:
        print(f"{member.name:{width}}  {'active' if member.active else 'disabled':8}  {member.issued_on}")


def _members() -> Members:
    return Members(load_settings(KEY_VARIABLES).state_dir)


def main() -> None:
    try:
        with command_output():
            app()
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check that this user owns the home folder, and that the disk has room.")
