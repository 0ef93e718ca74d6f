"""Google's list prices in US dollars, for the field masks that this server sends."""

from typing import NamedTuple

PRICES_DATE = "2026"


class Sku(NamedTuple):
    name: str  # Stored with the counts.
    dollars_per_1000: int
    free_per_month: int

    def dollars(self, calls: int) -> float:
        """For a month's calls, after the free allowance."""
        return max(calls - self.free_per_month, 0) * self.dollars_per_1000 / 1000


SKUS = TEXT_SEARCH, PLACE_DETAILS, PLACE_PHOTO, GEOCODING = (
    Sku("Text Search Enterprise", 35, 1000),
    Sku("Place Details Enterprise", 20, 1000),
    Sku("Place Details Photos", 7, 1000),
    Sku("Geocoding", 5, 10_000),
)
