"""Markdown tables, printed a row at a time."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass
class Target:
    HEAD: ClassVar = "What", "Figure", "Target", "Met", "From"

    what: str
    figure: float
    unit: str = ""
    most: float | None = None
    least: float | None = None
    detail: str = ""

    def row(self) -> Sequence[str]:
        bound = met = ""
        if self.most is not None:
            bound, met = f"≤ {self.most:,g}", "yes" if self.figure <= self.most else "**no**"
        if self.least is not None:
            bound, met = f"≥ {self.least:,g}", "yes" if self.figure >= self.least else "**no**"
        figure = f"{self.figure:.2f}" if self.unit == "×" else f"{round(self.figure, 1):,g}"
        return self.what, figure + self.unit, bound and bound + self.unit, met, self.detail


async def print_table(head: Sequence[str], rows: AsyncIterator[Sequence[str]]) -> None:
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|", flush=True)
    async for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
