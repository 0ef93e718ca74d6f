"""What the listings of items and of a folder share."""

from provider_mcp.core.models import MAX_RESULT_CHARACTERS, Model, Result
from provider_mcp.core.text import clean

ON_A_SHEET, IN_A_LIST = 24, 120
_ROOM = MAX_RESULT_CHARACTERS - 500  # The rest is for the note on paging and the sheet's path.


class File(Model):
    path: str
    width: int | None
    height: int | None
    bytes: int


class Listing(Result):
    sheet: str | None = None
    note: str | None = None

    def fit(self, skip: int, total: int) -> int:
        """Drops entries from the end until the result fits, and says how to get the rest. Returns how many stay."""
        entries = getattr(self, self.listing)
        while len(entries) > 1 and len(self.compact()) > _ROOM:
            entries.pop()
        if total > skip + len(entries):
            self.note = f"There are {total}: skip {skip + len(entries)} for the next. {self.note or ''}".strip()
        return len(entries)


def first(names: list[str], most: int) -> list[str]:
    shown = [clean(name) for name in names[:most]]
    return [*shown, f"and {len(names) - most} more"] if len(names) > most else shown
