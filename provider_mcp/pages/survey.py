"""What an update learns of a project before it reads any page closely. The server holds it between jobs."""

from typing import NamedTuple

from provider_mcp.pages.adoption.plan import Plan
from provider_mcp.pages.catalog import Catalog
from provider_mcp.pages.changes import Left
from provider_mcp.site.markup.element import Element
from provider_mcp.store.paths import Parts

Credit = list[Element | str]


class Credits(NamedTuple):
    owed: list[Credit]
    known: set[str]  # The words and links of every credit that the project has a record of.


class Site(NamedTuple):
    """What every page needs to know."""

    home: str | None  # Its public address.
    catalog: Catalog
    credits: Credits
    adoption: Plan | None


class Survey(NamedTuple):
    site: Site
    batches: list[list[Parts]]  # The pages that may need work. Each batch makes a short job.
    left: list[Left]
    is_built: bool
    is_build_stale: bool
