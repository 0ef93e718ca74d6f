"""`provider-mcp usage`: a month's requests to providers, and what Google's cost."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

from provider_mcp.core.errors import Refusal
from provider_mcp.core.models import Model, Result
from provider_mcp.core.settings import Settings
from provider_mcp.providers.prices import PRICES_DATE, SKUS
from provider_mcp.sources.registry import PROVIDERS
from provider_mcp.state.cache import Cache
from provider_mcp.state.standing import Standing, timestamp
from provider_mcp.state.usage import Usage, today

_Row = Sequence[str | float]
_NOT_ITEMISED = "Google", "not itemised"  # As provider and tool: 0.1.0 kept only each day's total.


class Calls(Model):
    day: str
    provider: str
    tool: str
    calls: int


class Charge(Model):
    sku: str
    calls: int
    free_per_month: int
    dollars_per_thousand: int
    dollars: float


class GoogleCost(Model):
    billed_calls: int
    skus: list[Charge]
    dollars: float
    not_itemised: int | None
    dollars_at_most: float | None  # If the calls that are not itemised were all of the costliest kind.
    prices_of: str = PRICES_DATE


class Reported(Model):
    provider: str
    remaining: int
    limit: int
    at: str
    resets_at: str | None


class Month(Result):
    month: str
    providers: dict[str, int]
    calls: list[Calls]
    google: GoogleCost
    quotas: list[Reported]

    def report(self) -> str:
        parts = [self._requests(), self._cost(), self._quotas()]
        return "\n\n".join(filter(None, ("\n".join(lines) for lines in parts)))

    def _requests(self) -> Iterator[str]:
        if not self.calls:
            yield f"No provider was called in {self.month}."
            return
        by_tool: Counter[tuple[str, str]] = Counter()
        by_day: dict[str, Counter[str]] = {}
        for row in self.calls:
            by_tool[row.provider, row.tool] += row.calls
            by_day.setdefault(row.day, Counter())[row.provider] += row.calls
        yield f"Calls to providers in {self.month} (UTC)\n"
        yield from _table(("Provider", "Tool", "Calls"), [(*key, calls) for key, calls in sorted(by_tool.items())])
        yield ""
        by_day["All"] = Counter(self.providers)
        days: list[_Row] = [[day, *(counts[name] for name in self.providers)] for day, counts in by_day.items()]
        yield from _table(("Day", *self.providers), days)

    def _cost(self) -> Iterator[str]:
        cost = self.google
        if cost.skus:
            head = "Billed by Google as", "Calls", "Free", "$ per 1,000", "$"
            yield from _table(head, [list(charge.model_dump().values()) for charge in cost.skus])
            yield ""
        yield f"Google's cost: ${cost.dollars:,.2f}, at the list prices of {cost.prices_of}, after the free allowance."
        if cost.not_itemised:
            yield f"With the {cost.not_itemised:,} calls that are not itemised: at most ${cost.dollars_at_most:,.2f}."

    def _quotas(self) -> Iterator[str]:
        for quota in self.quotas:
            reset = f", to reset at {quota.resets_at}" if quota.resets_at else ""
            yield f"{quota.provider} reported {quota.remaining:,} of {quota.limit:,} calls left at {quota.at}{reset}."


def usage_of(settings: Settings, month: str | None) -> Month:
    month = today()[:7] if month is None else month
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", month):
        raise Refusal(f"--month must be a year and a month, such as {today()[:7]}.")
    requests, billed_by_day = Usage(settings.state_dir, settings.google_daily_calls).counts(month)
    rows: Counter[tuple[str, str, str]] = Counter()
    by_sku: Counter[str] = Counter()
    not_itemised = Counter(billed_by_day)
    for (day, provider, tool, sku), calls in requests.items():
        rows[day, provider, tool] += calls
        if sku:
            by_sku[sku] += calls
            not_itemised[day] -= calls
    not_itemised = +not_itemised
    rows.update({(day, *_NOT_ITEMISED): calls for day, calls in not_itemised.items()})
    providers: Counter[str] = Counter()
    for (_, provider, _), calls in rows.items():
        providers[provider] += calls
    return Month(
        month=month,
        providers=dict(sorted(providers.items())),
        calls=[Calls(day=day, provider=name, tool=tool, calls=n) for (day, name, tool), n in sorted(rows.items())],
        google=_google_cost(by_sku, not_itemised.total()),
        quotas=list(_quotas(settings)) if settings.state_dir.is_dir() else [],
    )


def _google_cost(by_sku: Counter[str], not_itemised: int) -> GoogleCost:
    dollars = {sku: sku.dollars(by_sku[sku.name]) for sku in SKUS}
    most_added = max(sku.dollars(by_sku[sku.name] + not_itemised) - dollars[sku] for sku in SKUS)
    charges = [
        Charge(
            sku=sku.name,
            calls=by_sku[sku.name],
            free_per_month=sku.free_per_month,
            dollars_per_thousand=sku.dollars_per_1000,
            dollars=dollars[sku],
        )
        for sku in SKUS
        if by_sku[sku.name]
    ]
    return GoogleCost(
        billed_calls=by_sku.total() + not_itemised,
        skus=charges,
        dollars=round(sum(dollars.values()), 3),
        not_itemised=not_itemised or None,
        dollars_at_most=round(sum(dollars.values()) + most_added, 3) if not_itemised else None,
    )


def _quotas(settings: Settings) -> Iterator[Reported]:
    with closing(Cache(settings.state_dir)) as cache:
        for title, variable in PROVIDERS.values():
            if (key := settings.keys.get(variable)) and (quota := Standing(cache, title, key).quota):
                yield Reported(
                    provider=title,
                    remaining=quota.remaining,
                    limit=quota.limit,
                    at=timestamp(quota.at),
                    resets_at=timestamp(quota.resets_at) if quota.resets_at else None,
                )


def _table(head: Sequence[str], rows: Sequence[_Row]) -> Iterator[str]:
    """Text to the left and numbers to the right."""
    formats = {str: "", int: ",", float: ",.2f"}
    lines = [head, *([format(value, formats[type(value)]) for value in row] for row in rows)]
    columns = [
        f"{'<' if isinstance(first, str) else '>'}{max(map(len, cells))}"
        for first, cells in zip(rows[0], zip(*lines, strict=True), strict=True)
    ]
    return ("  ".join(map(format, line, columns, strict=False)) for line in lines)
