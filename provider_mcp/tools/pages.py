"""The tool that writes items and credits into a site's pages."""

import asyncio
from typing import Literal, Self

from pydantic import Field, model_validator

from provider_mcp.core.concurrency import Progress, no_progress
from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Result
from provider_mcp.pages.adoption.plan import Summary
from provider_mcp.pages.changes import Left
from provider_mcp.pages.update import Options, update
from provider_mcp.site.findings import Audit, Finding
from provider_mcp.store.paths import show
from provider_mcp.tools.add_media import WAIT_SECONDS
from provider_mcp.tools.arguments import InProject, SiteUrl
from provider_mcp.tools.definition import tool
from provider_mcp.tools.services import Services
from provider_mcp.tools.site import AuditRequest, site_media_audit
from provider_mcp.tools.watch import Watch

MOST_NAMED = 20
STALE_BUILD = "stale_build"


class Update(InProject):
    site_url: SiteUrl | None = None
    adopt: bool = Field(False, description="Also make the site's existing photos light")
    dry_run: bool = False
    undo: bool = Field(False, description="Revert the last update")

    @model_validator(mode="after")
    def _one_direction(self) -> Self:
        if self.adopt and self.undo:
            raise ValueError("adopt and undo must not be given together")
        return self


class Updated(Result):
    listing = "findings"
    how_to_get_the_rest = Audit.how_to_get_the_rest

    changed: int
    pages: list[str] | None = None  # Those that a dry run would change.
    adopted: Summary | None = None
    left: list[Left] | None = None
    note: str | None = None
    ok: bool
    findings: list[Finding]

    @property
    def awaits_build(self) -> bool:
        return [finding.code for finding in self.findings] == [STALE_BUILD] and not self.left

    def report(self, dry_run: bool) -> str:
        """For a person at a terminal."""
        lines = [f"left: {each.path}\n    {each.reason}" for each in self.left or ()]
        lines += [self.findings[0].fix if self.awaits_build else Audit(ok=self.ok, findings=self.findings).report()]
        lines += filter(None, [self.note, *(self.pages or ())])
        lines += [f"{'Would change' if dry_run else 'Changed'} {self.changed} file{'s' * (self.changed != 1)}."]
        lines += self.adopted.report() if self.adopted else []
        return "\n".join(lines)


class Working(Result):
    status: Literal["working"] = "working"
    note: str


@tool("Update a site's pages", writes=True, destructive=True)
async def site_update_pages(given: Update, services: Services, progress: Progress) -> Result:
    """Write the markup of each media:NAME address and changed item, and the credits, into a website's pages and
    CSS, then audit it. Safe to repeat."""
    path = services.settings.project_path(given.project_slug)
    options = Options(path, given.site_url, given.adopt, given.dry_run, given.undo)
    jobs, watches = services.runtime.jobs, services.watches
    watch: Watch[Updated] = watches.setdefault(options, Watch())

    async def work() -> Updated:
        async with jobs.turn(path):
            watch.unseen = _with_earlier(await _updated(given, options, services, watch.progress), watch.unseen)
            return watch.unseen

    watch.listener = progress
    try:
        async with asyncio.timeout(None if services.one_call else WAIT_SECONDS):
            result = await jobs.join(path, options, work)
    except TimeoutError:
        return Working(note=f"{watch.step}. Work goes on: repeat this call.")
    except Exception:
        watches.pop(options, None)
        raise
    finally:
        watch.listener = no_progress
    watches.pop(options, None)
    return result


def _with_earlier(result: Updated, earlier: Updated | None) -> Updated:
    """A repeat that finds the work done still tells what the work was."""
    if earlier and not result.changed:
        return result.model_copy(update={"changed": earlier.changed, "adopted": earlier.adopted})
    return result


async def _updated(given: Update, options: Options, services: Services, progress: Progress) -> Updated:
    outcome = await update(services.runtime, options, progress)
    notes = []
    if more := outcome.left[MOST_NAMED:]:
        notes.append(f"{len(more)} more are left: fix these and repeat.")
    if given.dry_run:
        notes.append("Nothing was written, so the findings are of the site as it is.")
    if outcome.needs_build:
        audit = _not_audited(STALE_BUILD, "Build the site, then audit it: the build does not have the present pages.")
    else:
        await progress(0, None, "Auditing")
        audit = await _audit(given, services)
        if outcome.is_built and not audit.ok:
            notes.append("The findings are of the last build. If the sources have changed since, build again first.")
    return Updated(
        changed=len(outcome.changed),
        pages=[show(parts) for parts in outcome.changed[:MOST_NAMED]] or None if given.dry_run else None,
        adopted=outcome.adopted,
        left=outcome.left[:MOST_NAMED] or None,
        note=" ".join(notes) or None,
        ok=audit.ok,
        findings=audit.findings,
    )


async def _audit(given: Update, services: Services) -> Audit:
    """An audit that is refused must not hide that pages were changed."""
    request = AuditRequest(project_slug=given.project_slug, site_url=given.site_url)
    try:
        audit = await site_media_audit.run(request, services, no_progress)
    except Refusal as refusal:
        return _not_audited("unchecked", f"The audit did not run. {refusal}")
    assert isinstance(audit, Audit)
    return audit


def _not_audited(code: str, fix: str) -> Audit:
    return Audit(ok=False, findings=[Finding(code=code, severity="error", path=".", count=1, fix=fix)])
