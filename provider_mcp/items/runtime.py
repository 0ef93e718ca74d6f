"""What work on items needs: the server's long-lived services, and the project that is open for one item."""

from contextlib import ExitStack
from dataclasses import dataclass, field

from provider_mcp.core.settings import Settings
from provider_mcp.items.jobs import Jobs
from provider_mcp.sources.library import Library
from provider_mcp.store.paths import Parts
from provider_mcp.store.project import Project
from provider_mcp.store.staging import Staged
from provider_mcp.workers.pool import Workers


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    workers: Workers
    library: Library
    jobs: Jobs = field(default_factory=Jobs)


@dataclass(frozen=True)
class ItemWork:
    runtime: Runtime
    project: Project
    held: ExitStack  # It closes the item's files when its work ends.

    def stage(self, destination: Parts) -> Staged:
        return self.held.enter_context(Staged(self.project, destination))
