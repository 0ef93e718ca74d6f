"""Says which of many known pictures a picture is a copy of."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image, ImageOps

from provider_mcp.media.landmarks import Landmarks
from provider_mcp.media.likeness import Box, area, compare

MIN_SCORE = 0.8
_TIE = 0.02
_TRIES_EACH, _MISSES = 4, 8

Makers = frozenset[str]  # Whose work a known picture shows. A collage has several.


class _Match(NamedTuple):
    number: int
    makers: Makers
    score: float
    box: Box

    def beats(self, other: "_Match") -> bool:
        """Explains the same part of the copy better, or as well with fewer makers."""
        shared = (*map(max, self.box[:2], other.box[:2]), *map(min, self.box[2:], other.box[2:]))
        if area(shared) < 0.9 * area(other.box) or other.makers <= self.makers:  # type: ignore[arg-type]
            return False
        return self.score > other.score + (-_TIE if self.makers < other.makers else _TIE)


class Gallery:
    def __init__(self, known: Iterable[tuple[Image.Image, Makers]]) -> None:
        self._known = list(known)
        self._landmarks = Landmarks([picture for picture, _ in self._known])

    def find(self, picture: Image.Image) -> list[int]:
        """The numbers of the known pictures that it is a copy of, the closest first."""
        matches = self._matches(picture)
        kept = [match for match in matches if not any(rival.beats(match) for rival in matches)]
        return [match.number for match in sorted(kept, key=lambda match: -match.score)]

    def _matches(self, picture: Image.Image) -> list[_Match]:
        """Only the likeliest guesses are checked, so that the cost hardly grows with the gallery."""
        matches: dict[int, _Match] = {}
        tries: Counter[Makers] = Counter()
        misses = 0
        for _, number, mirrored, placement in self._landmarks.guesses(picture):
            known, makers = self._known[number]
            if number in matches or tries[makers] == _TRIES_EACH:
                continue
            tries[makers] += 1
            found = compare(ImageOps.mirror(picture) if mirrored else picture, known, placement)
            if found and found.score >= MIN_SCORE:
                left, top, right, bottom = found.box
                box = (picture.width - right, top, picture.width - left, bottom) if mirrored else found.box
                matches[number] = _Match(number, makers, found.score, box)
            elif (misses := misses + 1) == _MISSES:
                break
        return list(matches.values())
