"""The `provider-mcp` command. Its imports are lazy, so that the light commands start fast."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal
lazy import asyncio
lazy import gc

from cyclopts import App, Parameter
lazy import uvloop

from provider_mcp import __version__
from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.output import command_output
lazy from provider_mcp.app.doctor import examine
lazy from provider_mcp.app.one_call import call_once, parse_arguments
lazy from provider_mcp.app.stdio import guard_standard_streams
lazy from provider_mcp.app.usage import usage_of
lazy from provider_mcp.core import logs
lazy from provider_mcp.core.machine import allow_many_open_files
lazy from provider_mcp.core.redaction import Redactor
lazy from provider_mcp.core.settings import Settings, load_settings
lazy from provider_mcp.core.text import site_address
lazy from provider_mcp.demo.run import run_demo
lazy from provider_mcp.site.audit import audit as audit_site
lazy from provider_mcp.site.credits import credits_for
lazy from provider_mcp.site.leaks import KeyFinder
lazy from provider_mcp.sources.registry import KEY_VARIABLES, MARKS
lazy from provider_mcp.tools.pages import Updated
lazy from provider_mcp.tools.services import Services
lazy from provider_mcp.tools.toolbox import Toolbox

app = App(
    name="provider-mcp",
    help="Places, stock and the owner's own photos for website-building agents.",
    version=__version__,
    default_parameter=Parameter(negative=(), show_default=False),
)


def _settings() -> Settings:
    return load_settings(KEY_VARIABLES)


def _toolbox(settings: Settings, log_level: str, one_call: bool = False) -> Toolbox:
    allow_many_open_files()
    logs.configure(settings, log_level)
    return Toolbox(Services(settings, one_call))


@app.command
def serve(*, stdio: bool = False) -> None:
    """Serve the tools at http://127.0.0.1:8792/mcp.

    Args:
        stdio: Speak MCP on standard input and output instead.
    """
    gc.disable()  # Start-up makes many objects and no garbage.
    toolbox = _toolbox(_settings(), "info")
    from provider_mcp.app import server, web  # Not lazy, so that its objects are frozen too.

    gc.freeze()
    gc.set_threshold(10_000)  # At the default, it keeps searching the objects of calls that are about to end.
    gc.enable()
    if stdio:
        guard_standard_streams()
    uvloop.run(server.Server(toolbox).run_stdio_async(show_banner=False) if stdio else web.serve(toolbox))


@app.command
def call(tool: str, arguments: Annotated[str, Parameter(allow_leading_hyphen=True)] = "{}", /) -> int:
    """Call one tool and print its result. Exits 1 on a tool error, or if an item failed.

    Args:
        tool: Its name, such as pexels_search_photos.
        arguments: A JSON object, or - to read one from standard input.
    """
    given = parse_arguments(sys.stdin.buffer.read() if arguments == "-" else arguments)
    reply = asyncio.run(call_once(_toolbox(_settings(), "warning", one_call=True), tool, given))
    print(reply.text)
    return int(reply.is_error or reply.failed)


@app.command
def doctor(*, live: bool = False) -> int:
    """Check the set-up, and name the fix for each failure.

    Args:
        live: Also make the cheapest real call to each provider. One, to Geocoding, is billed.
    """
    checks = asyncio.run(examine(live))
    for check in checks:
        print(f"{check.state:5} {check.subject}: {check.detail}")
    return int(any(check.state == "FAIL" for check in checks))


@app.command
def usage(*, month: str | None = None, json: bool = False) -> None:
    """Print a month's calls to providers, Google's cost, and the quotas last reported.

    Args:
        month: As YYYY-MM; the present one unless given.
        json: Print them as JSON.
    """
    result = usage_of(_settings(), month)
    print(result.compact() if json else result.report())


@app.command
def update(
    slug: str | None = None,
    /,
    *,
    site_url: str | None = None,
    adopt: bool = False,
    dry_run: bool = False,
    undo: bool = False,
    json: bool = False,
) -> int:
    """Write items and credits into a site's pages, and audit it. Exits 1 on an error finding.

    Args:
        slug: The project's folder name, unless --project is given.
        site_url: The site's public address; the layout's url unless given.
        adopt: First make items of the photos that the pages already load, so that they get lighter.
        dry_run: Say what would change, and write nothing.
        undo: Put back the pages of the last update that changed any.
        json: Print the result as JSON.
    """
    settings = _settings()
    settings.project_path(slug)  # Its refusal names the command's arguments, and the tool's would not.
    given = {"project_slug": slug, "site_url": site_url, "adopt": adopt, "dry_run": dry_run, "undo": undo}
    reply = asyncio.run(call_once(_toolbox(settings, "warning", one_call=True), "site_update_pages", given))
    if reply.is_error:
        sys.exit(reply.text)
    result = Updated.model_validate_json(reply.text)
    print(reply.text if json else result.report(dry_run))
    return int(not result.ok and not (dry_run or result.awaits_build))


@app.command
def audit(
    slug: str | None = None,
    /,
    *,
    directory: str | None = None,
    site_url: str | None = None,
    ignore: tuple[str, ...] = (),
    json: bool = False,
) -> int:
    """Check a project's site before publishing. Exits 1 on an error finding.

    Args:
        slug: The project's folder name, unless --project is given.
        directory: The project's folder that is published; the layout's build or site unless given.
        site_url: The site's public address; the layout's url unless given.
        ignore: A pattern of URLs that the host serves, such as /api/*. May be repeated.
        json: Print the findings as JSON.
    """
    settings = _settings()
    keys = settings.keys.values()
    try:
        site_url = site_url and site_address(site_url)
    except ValueError as error:
        raise Refusal(f"--site-url {error}") from None
    result = audit_site(
        project_path=settings.project_path(slug),
        projects_root=None if settings.project else settings.projects_root,
        keys=KeyFinder(keys, KEY_VARIABLES),
        marks=MARKS,
        directory=directory,
        site_url=site_url,
        ignore=ignore,
    )
    print(Redactor(keys).text(result.compact() if json else result.report()))
    return int(not result.ok)


@app.command
def credits(
    slug: str | None = None, /, *, directory: str | None = None, format: Literal["html", "markdown", "json"] = "html"
) -> None:
    """Print the credits for the media in a project's site.

    Args:
        slug: The project's folder name, unless --project is given.
        directory: The project's folder that is published; the layout's build or site unless given.
        format: The form to print them in; html unless given.
    """
    path = _settings().project_path(slug)
    result = credits_for(project_path=path, directory=directory, format=format)
    print(result.compact() if format == "json" else result.credits)
    if result.note:
        print(result.note, file=sys.stderr)


@app.command
def demo(folder: Path | None = None, /) -> None:
    """Build and audit a page with the real server and simulated providers. Needs no key.

    Args:
        folder: Where to put it; a new temporary folder unless given.
    """
    asyncio.run(run_demo(folder))


@app.meta.default
def _with_project(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)], project: str | None = None
) -> object:
    """Places, stock and the owner's own photos for website-building agents.

    Args:
        project: Makes this folder the only project, for any command.
    """
    if project is not None:
        os.environ["NEURAL_LABS_PROJECT"] = os.path.abspath(os.path.expanduser(project))
    return app(words)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in workers: its threads only slow the matching of looks.
    try:
        with command_output():
            app.meta()
    except (Refusal, OSError) as error:
        sys.exit(f"Error: {describe(error)}")
