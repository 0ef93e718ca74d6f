"""Says which of many known pictures a picture is a copy of."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from PIL import Image, ImageOps

from provider_mcp.media.landmarks import Atlas, Landmarks, landmarks_of
from provider_mcp.media.likeness import Box, compare
from provider_mcp.media.look import unpacked

_MIN_SHARE, _MIN_SHARE_OF_MIXED = 0.05, 0.55
_TIE = 0.02
_TRIES_EACH, _MISSES = 4, 8


class Known(NamedTuple):
    look: str
    makers: frozenset[str]  # Whose work it shows. A collage has several.
    mixed: bool = False  # It may show a logo or anything else besides, so a small part of it proves nothing.


class Match(NamedTuple):
    number: int  # Of the known picture.
    makers: frozenset[str]
    score: float
    box: Box

    def covers(self, other: "Match") -> bool:
        return self.box.within(other.box).area >= 0.9 * other.box.area

    def beats(self, other: "Match") -> bool:
        """Explains the same part of the copy better, or as well with fewer makers."""
        margin = -_TIE if self.makers < other.makers else _TIE
        return self.covers(other) and not other.makers <= self.makers and self.score > other.score + margin

    def rivals(self, other: "Match") -> bool:
        return (self.covers(other) or other.covers(self)) and self.makers.isdisjoint(other.makers)


class Finding(NamedTuple):
    matches: list[Match]  # The closest first.
    best: list[Match]  # Those that no other beats.
    tied: bool  # Two of the best claim the same part for different makers.


class Gallery:
    def __init__(self, known: Iterable[Known]) -> None:
        self._known = [(number, each, *ready) for number, each in enumerate(known) if (ready := _prepared(each.look))]
        self._atlas = Atlas([landmarks for *_, landmarks in self._known]) if self._known else None

    def find(self, picture: Image.Image) -> Finding:
        matches = sorted(self._matches(picture), key=lambda match: -match.score)
        best = [match for match in matches if not any(other.beats(match) for other in matches)]
        return Finding(matches, best, any(first.rivals(second) for first, second in combinations(best, 2)))

    def _matches(self, picture: Image.Image) -> Iterable[Match]:
        """Only the likeliest guesses are checked, so that the cost hardly grows with the gallery."""
        matches: dict[int, Match] = {}
        tries: Counter[frozenset[str]] = Counter()
        for guess in self._atlas.guesses(picture) if self._atlas else ():
            number, (_, makers, mixed), known, _ = self._known[guess.number]
            if number in matches or tries[makers] == _TRIES_EACH:
                continue
            tries[makers] += 1
            found = compare(ImageOps.mirror(picture) if guess.mirrored else picture, known, guess.placement)
            if found and found.share >= (_MIN_SHARE_OF_MIXED if mixed else _MIN_SHARE):
                box = found.box.mirrored(picture.width) if guess.mirrored else found.box
                matches[number] = Match(number, makers, found.score, box)
            elif tries.total() - len(matches) == _MISSES:
                break
        return matches.values()


@lru_cache(1024)  # A worker's next job is often about the same project.
def _prepared(look: str) -> tuple[Image.Image, Landmarks] | None:
    return (picture, landmarks_of(picture)) if (picture := unpacked(look)) else None
