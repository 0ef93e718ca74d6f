"""`provider-mcp doctor`: checks the set-up."""

import os
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal, NamedTuple

import httpx

from provider_mcp.core.errors import Refusal, describe
from provider_mcp.core.settings import GOOGLE_KEY, KLIPY_KEY, MIB, Settings, load_settings, settings_in_file
from provider_mcp.core.text import megabytes
from provider_mcp.sources.registry import KEY_VARIABLES
from provider_mcp.state.usage import CallUsage, current_call
from provider_mcp.store.content import sniff
from provider_mcp.store.folder import open_root
from provider_mcp.store.paths import show
from provider_mcp.store.project import open_project
from provider_mcp.store.staging import Staged
from provider_mcp.tools.definition import PROVIDER_KEYS
from provider_mcp.tools.services import Services

COMFORTABLE_BYTES = 64 * MIB  # Free on a disk: the cache at its largest, or a clip and its original.


class Check(NamedTuple):
    state: Literal["ok", "warn", "FAIL"]
    subject: str
    detail: str


async def examine(live: bool) -> list[Check]:
    try:
        settings = load_settings(KEY_VARIABLES)
    except Refusal as error:
        return [Check("FAIL", "settings", str(error))]
    from_file = " and a private .env" if settings_in_file(KEY_VARIABLES) else ""
    checks = [Check("ok", "settings", f"from the environment{from_file}")]
    for name in KEY_VARIABLES:
        missing = "missing, so its tools are not listed. Set it in .env (see .env.example), then chmod 600 .env"
        checks.append(Check("ok", name, "set") if name in settings.keys else Check("warn", name, missing))
    checks.append(_tried("libmagic", _libmagic))
    if project := settings.project:
        checks.append(_folder("project", project, lambda: _project(project)))
    else:
        checks.append(_folder("projects root", settings.projects_root, lambda: _projects_root(settings)))
    try:
        services = Services(settings)
    except Refusal as error:
        return [*checks, Check("FAIL", "state folder", str(error))]
    try:
        checks += [_folder("state folder", settings.state_dir, lambda: _state(services)), await _server(settings)]
        if live:
            with current_call.set(CallUsage("doctor")):
                checks += await _providers(services)
    finally:
        await services.close()
    return [check._replace(detail=services.redactor.text(check.detail)) for check in checks]


def _tried(subject: str, check: Callable[[], str]) -> Check:
    try:
        return Check("ok", subject, check())
    except (Refusal, OSError) as error:
        return Check("FAIL", subject, describe(error))


def _folder(subject: str, path: Path, check: Callable[[], str]) -> Check:
    """As `_tried`, for a folder that must also have room."""

    def with_room() -> str:
        detail = check()
        # A full disk still makes empty files and rewrites old ones, and a quota does not show as used space.
        try:
            with tempfile.TemporaryFile(dir=path) as probe:
                probe.write(os.urandom(MIB))
                probe.flush()
                os.fsync(probe.fileno())
        except OSError as error:
            raise Refusal(f"{path} has no room for 1 MiB: {error.strerror}. Free some disk space.") from None
        return detail

    found = _tried(subject, with_room)
    if found.state == "ok" and (free := shutil.disk_usage(path).free) < COMFORTABLE_BYTES:
        return Check("warn", subject, f"{found.detail}; only {megabytes(free)} is free. Free some disk space.")
    return found


def _libmagic() -> str:
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"GIF89a\x01\x00\x01\x00")
        if sniff(file) != "image/gif":
            fix = "apt-get install --reinstall libmagic-mgc (on a Mac: brew reinstall libmagic)"
            raise Refusal(f"Its type database is missing. Run: {fix}")
    return "works"


def _project(path: Path) -> str:
    with open_project(path) as project, Staged(project, project.layout.assets):
        return f"{path} is writable; media goes to {show(project.layout.assets)}"


def _projects_root(settings: Settings) -> str:
    with open_root(settings.projects_root) as root, Staged(root, ()):
        return f"{settings.projects_root} is writable"


def _state(services: Services) -> str:
    settings = services.settings
    if not os.access(settings.state_dir, os.W_OK):
        raise Refusal(f"{settings.state_dir} is not writable. Make it so, or set NEURAL_LABS_STATE_DIR.")
    services.usage.check()
    left = services.usage.google_calls_left()
    return f"{settings.state_dir} is writable; {left} of {settings.google_daily_calls} Google calls left today"


async def _server(settings: Settings) -> Check:
    url = f"http://127.0.0.1:{settings.mcp_port}/healthz"
    try:
        async with httpx.AsyncClient(trust_env=False, timeout=3) as client:
            health = (await client.get(url)).json()
        running = {PROVIDER_KEYS[provider] for provider, configured in health["providers"].items() if configured}
    except httpx.ConnectError:
        return Check("warn", "server", f"not running at {url}. Start it with: provider-mcp serve")
    except httpx.HTTPError, ValueError, KeyError, TypeError, AttributeError:
        fix = "Restart the server or, if another program has the port, set NEURAL_LABS_WORKSPACE_MCP_PORT."
        return Check("FAIL", "server", f"no healthy answer from {url}. {fix}")
    if running != settings.keys.keys():
        return Check(
            "warn", "server", "healthy, but started with other keys than are set here. Restart it to use these."
        )
    return Check("ok", "server", f"healthy at {url}")


async def _providers(services: Services) -> list[Check]:
    calls: list[tuple[str, str, Callable[[], Awaitable[object]]]] = [
        # A search for ids alone is free.
        (
            "Google Places",
            GOOGLE_KEY,
            lambda: services.places.search({"textQuery": "cafe", "pageSize": 1}, "places.id"),
        ),
        ("Google Geocoding", GOOGLE_KEY, lambda: services.geocoding.forward("London", None, None)),
        ("KLIPY", KLIPY_KEY, lambda: services.klipy.search("hello", 8)),
    ]
    checks = []
    keyed = [(name, call) for name, key, call in calls if key in services.settings.keys]
    for name, call in keyed + services.library.probes():
        try:
            await call()
            checks.append(Check("ok", name, "answers"))
        except Refusal as error:
            checks.append(Check("FAIL", name, str(error)))
    return checks
