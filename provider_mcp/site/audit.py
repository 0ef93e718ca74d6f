"""Checks a site before it is published."""

from collections.abc import Sequence
from pathlib import Path

from provider_mcp.core.marks import StockMarks
from provider_mcp.site.addresses import outward
from provider_mcp.site.checks import credits, elsewhere, files, pages, references, unused, weight
from provider_mcp.site.findings import Audit, summarise
from provider_mcp.site.leaks import KeyFinder
from provider_mcp.site.survey import Survey
from provider_mcp.site.walk import open_published
from provider_mcp.store.project import open_project


def audit(
    *,
    project_path: Path,
    keys: KeyFinder,
    marks: Sequence[StockMarks],
    projects_root: Path | None,
    directory: str | None = None,
    site_url: str | None = None,
    ignore: Sequence[str] = (),
) -> Audit:
    """`site_url` is as `site_address` gives it. With `projects_root`, stock is sought in the other projects too."""
    with (
        open_project(project_path, needs_site=directory is None) as project,
        open_published(project, directory) as site,
    ):
        survey = Survey(project, site, outward(site_url or project.layout.url or ""), marks)
        problems = [
            *credits.check(survey),
            *references.check(survey, ignore),
            *pages.check(survey),
            *files.check(survey, keys),
            *weight.check(survey),
            *unused.check(survey),
            *(elsewhere.check(survey, projects_root) if projects_root else ()),
        ]
        return summarise(problems, site.sizes.values())
