"""Says which of many known pictures a picture is a copy of."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from PIL import Image, ImageOps

from provider_mcp.media.landmarks import Atlas, Landmarks, landmarks_of
from provider_mcp.media.likeness import Rectangle, compare
from provider_mcp.media.look import unpacked

_MIN_SHARE, _MOST, _WHOLE = 0.05, 0.55, 0.85  # Of a known picture's area.
_TIE = 0.02
_TRIES_EACH, _MISSES = 4, 8
# Where a piece of a composite is sought, across and down: in all of it, in each half and in each third.
_SPANS = (0, 1), (0, 1 / 2), (1 / 2, 1), (0, 1 / 3), (1 / 3, 2 / 3), (2 / 3, 1)


class Known(NamedTuple):
    look: str
    makers: frozenset[str]  # Whose work it shows. A collage has several.
    is_composite: bool = False  # It may show a logo or a portrait beside its stock, so a part of it proves nothing.
    is_declared: bool = False  # A user said whose it is, so it wins a tie.


class Match(NamedTuple):
    number: int  # Of the known picture.
    makers: frozenset[str]
    score: float
    box: Rectangle
    share: float  # How much of the known picture the copy shows.
    is_declared: bool

    def covers(self, other: Match) -> bool:
        return self.box.intersection(other.box).area >= 0.9 * other.box.area

    def beats(self, other: Match) -> bool:
        """Explains the same part of the copy better; or as well, with fewer makers or on a user's word."""
        margin = -_TIE if self.makers < other.makers or self.is_declared else _TIE
        return self.covers(other) and not other.makers <= self.makers and self.score > other.score + margin

    def rivals(self, other: Match) -> bool:
        return (self.covers(other) or other.covers(self)) and self.makers.isdisjoint(other.makers)


class Matches(NamedTuple):
    matches: list[Match]  # The closest first.
    best: list[Match]  # Those that no other beats.
    tied: bool  # Two of the best claim the same part for different makers.


class _Ready(NamedTuple):
    number: int
    known: Known
    picture: Image.Image
    landmarks: Landmarks


class Gallery:
    def __init__(self, known: Iterable[Known]) -> None:
        prepared = ((number, each, _prepared(each.look)) for number, each in enumerate(known))
        self._known = [_Ready(number, each, *ready) for number, each, ready in prepared if ready]
        self._atlas = Atlas([each.landmarks for each in self._known]) if self._known else None

    def find(self, picture: Image.Image) -> Matches:
        found = (match for ready, match in self._matches(picture) if self._counts(picture, ready, match))
        matches = sorted(found, key=lambda match: -match.score)
        best = [match for match in matches if not any(other.beats(match) for other in matches)]
        return Matches(matches, best, any(first.rivals(second) for first, second in combinations(best, 2)))

    def _counts(self, picture: Image.Image, ready: _Ready, match: Match) -> bool:
        """A part of a composite counts only if the stock can be seen in that part."""
        if not ready.known.is_composite or match.share >= _WHOLE or self._shows(picture, match.makers):
            return True
        # Where the stock was changed past recognition, most of the composite is all that there is to go by.
        return match.share >= _MOST and not self._shows(ready.picture, match.makers)

    def _shows(self, picture: Image.Image, makers: frozenset[str]) -> bool:
        """Whether plain stock of these makers fills the picture, or a tile of it."""
        width, height = picture.size
        boxes = ((x0 * width, y0 * height, x1 * width, y1 * height) for (x0, x1), (y0, y1) in product(_SPANS, repeat=2))
        return any(self._matches(picture.crop(box), only=makers) for box in boxes)

    def _matches(self, picture: Image.Image, only: frozenset[str] | None = None) -> list[tuple[_Ready, Match]]:
        """Only the likeliest guesses are checked, so that the cost hardly grows with the gallery."""
        matches: dict[int, tuple[_Ready, Match]] = {}
        tries: Counter[frozenset[str]] = Counter()
        for guess in self._atlas.guesses(picture) if self._atlas else ():
            ready = self._known[guess.number]
            makers, is_plain = ready.known.makers, not ready.known.is_composite
            if ready.number in matches or tries[makers] == _TRIES_EACH or (only and not (is_plain and makers <= only)):
                continue
            tries[makers] += 1
            found = compare(ImageOps.mirror(picture) if guess.mirrored else picture, ready.picture, guess.placement)
            if found and found.share >= _MIN_SHARE:
                box = found.box.mirrored(picture.width) if guess.mirrored else found.box
                match = Match(ready.number, makers, found.score, box, found.share, ready.known.is_declared)
                matches[ready.number] = ready, match
            elif tries.total() - len(matches) == _MISSES:
                break
        return list(matches.values())


@lru_cache(1024)  # A worker's next job is often about the same project.
def _prepared(look: str) -> tuple[Image.Image, Landmarks] | None:
    return (picture, landmarks_of(picture)) if (picture := unpacked(look)) else None
