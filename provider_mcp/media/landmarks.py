"""Guesses where one picture lies in others, from the light and dark spots that they share at any scale."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from provider_mcp.media.likeness import Floats, Placement, blurred

_SIGMAS = 1.1 * 2 ** (np.arange(11) / 3)
_GRID = np.linspace(-2.5, 2.5, 6)  # Where a spot's surroundings are sampled, in its own radii.
_KEPT, _ASKED = 160, 64  # Spots for each known picture, and for one that is looked for.
_VOTERS = 16
_MIN_VOTES = 2.5


class _Spots(NamedTuple):
    places: Floats  # x, y, radius
    patches: Floats  # Of length 1, so that a product is a correlation.


class Guess(NamedTuple):
    votes: float
    number: int  # Of the known picture.
    mirrored: bool
    placement: Placement


class Landmarks:
    def __init__(self, known: Sequence[Image.Image]) -> None:
        spots = [_spots(picture, _KEPT) for picture in known]
        self._places = np.stack([each.places for each in spots])
        self._patches = np.concatenate([each.patches for each in spots])
        self._outlines = np.stack([_outline(picture) for picture in known])
        self._sizes = [picture.size for picture in known]

    def guesses(self, picture: Image.Image) -> list[Guess]:
        """The likeliest first."""
        places, patches = _spots(picture, _ASKED)
        flipped = _Spots(places * (-1, 1, 1) + (picture.width, 0, 0), _flip(patches))
        found = [*self._voted(_Spots(places, patches), False), *self._voted(flipped, True), *self._whole(picture)]
        return sorted(found, reverse=True)

    def _whole(self, picture: Image.Image) -> Iterator[Guess]:
        """For a copy that is stretched, or that has too few spots."""
        outline = _outline(picture)
        for mirrored, alike in enumerate((self._outlines @ outline, self._outlines @ _flip(outline))):
            for number in np.flatnonzero(alike > 0.95):
                width, height = self._sizes[number]
                placement = Placement(0, 0, width / picture.width, height / picture.height)
                yield Guess(_MIN_VOTES * alike[number], int(number), bool(mirrored), placement)

    def _voted(self, asked: _Spots, mirrored: bool) -> Iterator[Guess]:
        """Each pair of like spots implies a placement, and votes for those of the other pairs that agree with it."""
        alike = (asked.patches @ self._patches.T).reshape(_ASKED, -1, _KEPT)
        nearest = alike.argmax(axis=2)
        best = np.take_along_axis(alike, nearest[..., None], axis=2)[..., 0].T
        voters = np.argsort(-best, axis=1, kind="stable")[:, :_VOTERS]
        known = np.arange(len(best))[:, None]
        ours, theirs = asked.places[voters], self._places[known, nearest.T[known, voters]]
        weights = np.clip((best[known, voters] - 0.7) / 0.2, 0, 1)

        scale = (theirs[..., 2] / ours[..., 2])[:, :, None]
        our_steps, their_steps = (_steps(places) for places in (ours, theirs))
        near = abs(their_steps - scale * our_steps) <= 1.5 + 0.15 * abs(their_steps)
        agreeing = (near & (abs(np.log(scale / scale.swapaxes(1, 2))) < 0.25)) * weights[:, None, :]
        votes = agreeing.sum(axis=2)
        for number in np.flatnonzero(votes.max(axis=1) >= _MIN_VOTES):
            party = agreeing[number, votes[number].argmax()] > 0
            placement = _fitted(ours[number, party], theirs[number, party])
            yield Guess(votes[number].max(), int(number), mirrored, placement)


def _steps(places: Floats) -> np.typing.NDArray[np.complex64]:
    points = (places[..., 0] + 1j * places[..., 1]).astype(np.complex64)
    return points[:, None, :] - points[:, :, None]


def _fitted(ours: Floats, theirs: Floats) -> Placement:
    """By least squares. The radii count too, which settles the scale where the spots are close together."""
    our_centre, their_centre = (places.mean(axis=0) * (1, 1, 0) for places in (ours, theirs))
    scale = float(((ours - our_centre) * (theirs - their_centre)).sum() / ((ours - our_centre) ** 2).sum())
    x, y, _ = their_centre - scale * our_centre
    return Placement(float(x), float(y), scale, scale)


def _spots(picture: Image.Image, count: int) -> _Spots:
    """The strongest peaks of a difference of Gaussians. Blank rows make up the count."""
    pixels = np.asarray(picture, np.float32)
    levels = np.stack([blurred(pixels, sigma) for sigma in _SIGMAS])
    strength = abs(np.diff(levels, axis=0))
    around = np.maximum(np.maximum(strength[:-2], strength[2:]), strength[1:-1])
    around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    around = np.maximum(np.maximum(around[..., :-2], around[..., 2:]), around[..., 1:-1])
    peaks = np.flatnonzero(strength[1:-1, 1:-1, 1:-1] >= np.maximum(around, 0.2))
    level, y, x = (index + 1 for index in np.unravel_index(peaks, around.shape))

    # Large spots come first, since a copy at another size loses or gains the small ones.
    chosen = np.argsort(-strength[level, y, x] * _SIGMAS[level], kind="stable")[:count]
    level, y, x = level[chosen], y[chosen], x[chosen]
    peak = strength[level, y, x]
    radius = 1.4 * _SIGMAS[level] * 2 ** (_summit(strength[level - 1, y, x], peak, strength[level + 1, y, x]) / 3)
    across = x + _summit(strength[level, y, x - 1], peak, strength[level, y, x + 1])
    down = y + _summit(strength[level, y - 1, x], peak, strength[level, y + 1, x])

    reach = radius[:, None] * _GRID
    patches = _sampled(levels, level, down[:, None] + reach, across[:, None] + reach)
    spots = _Spots(np.ones((count, 3), np.float32), np.zeros((count, _GRID.size**2), np.float32))
    spots.places[: len(chosen)] = np.stack([across + 0.5, down + 0.5, radius], axis=1)
    spots.patches[: len(chosen)] = _unit(patches.reshape(-1, _GRID.size**2))
    return spots


def _summit(before: Floats, peak: Floats, after: Floats) -> Floats:
    """How far from the middle sample a parabola through the three has its top."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-6)


def _sampled(levels: Floats, level: np.typing.NDArray[np.intp], rows: Floats, columns: Floats) -> Floats:
    """A grid for each spot, between pixels."""
    _, height, width = levels.shape
    down, top = np.modf(rows.clip(0, height - 1.001)[:, :, None])
    across, left = np.modf(columns.clip(0, width - 1.001)[:, None, :])
    corner = ((level[:, None, None] * height + top) * width + left).astype(np.intp)
    upper, lower = (levels.take(at) * (1 - across) + levels.take(at + 1) * across for at in (corner, corner + width))
    grids: Floats = upper * (1 - down) + lower * down
    return grids


def _outline(picture: Image.Image) -> Floats:
    return _unit(np.asarray(picture.resize((_GRID.size,) * 2, Image.Resampling.BOX), np.float32).ravel())


def _flip(patches: Floats) -> Floats:
    return patches.reshape(-1, _GRID.size)[:, ::-1].reshape(patches.shape)


def _unit(patches: Floats) -> Floats:
    centred = patches - patches.mean(axis=-1, keepdims=True)
    unit: Floats = centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-6)
    return unit
