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


class Landmarks(NamedTuple):
    places: Floats  # The x, y and radius of each spot.
    patches: Floats  # What surrounds each. Of length 1, so that a product is a correlation.
    outline: Floats  # The whole picture, as one such patch.
    size: tuple[int, int]

    def mirrored(self) -> Landmarks:
        places = (self.places * (-1, 1, 1) + (self.size[0], 0, 0)).astype(np.float32)
        return Landmarks(places, _flip(self.patches), _flip(self.outline), self.size)


class Guess(NamedTuple):
    votes: float
    number: int  # Of the known picture.
    placement: Placement
    mirrored: bool


class Atlas:
    def __init__(self, known: Sequence[Landmarks]) -> None:
        self._places = np.stack([each.places for each in known])
        self._patches = np.concatenate([each.patches for each in known])
        self._outlines = np.stack([each.outline for each in known])
        self._sizes = [each.size for each in known]

    def guesses(self, picture: Image.Image) -> list[Guess]:
        """The likeliest first."""
        upright = landmarks_of(picture, _ASKED)
        found = [
            Guess(*guess, mirrored)
            for mirrored, asked in ((False, upright), (True, upright.mirrored()))
            for guess in (*self._whole(asked), *self._voted(asked))
        ]
        return sorted(found, key=lambda guess: -guess.votes)

    def _whole(self, asked: Landmarks) -> Iterator[tuple[float, int, Placement]]:
        """For a copy that is stretched, or that has too few spots."""
        alike = self._outlines @ asked.outline
        if alike[number := int(alike.argmax())] > 0.9:
            yield _VOTERS / 2 * alike[number], number, Placement(0, 0, *np.divide(self._sizes[number], asked.size))

    def _voted(self, asked: Landmarks) -> Iterator[tuple[float, int, Placement]]:
        """Each pair of like spots implies a placement, and votes for those of the other pairs that agree with it."""
        alike = (asked.patches @ self._patches.T).reshape(_ASKED, -1, _KEPT)
        nearest = alike.argmax(axis=2)
        best = np.take_along_axis(alike, nearest[..., None], axis=2)[..., 0].T
        voters = np.argsort(-best, axis=1, kind="stable")[:, :_VOTERS]
        known = np.arange(len(best))[:, None]
        ours, theirs = asked.places[voters], self._places[known, nearest.T[known, voters]]
        weights = np.clip((best[known, voters] - 0.7) / 0.2, 0, 1)
        weights[(voters == 0) & (nearest[0, :, None] == 0)] *= _MIN_VOTES  # A lone subject is the first spot of both.

        scale = (theirs[..., 2] / ours[..., 2])[:, :, None]
        our_steps, their_steps = (_steps(places) for places in (ours, theirs))
        near = abs(their_steps - scale * our_steps) <= 1.5 + 0.15 * abs(their_steps)
        zoom = np.log(scale)
        agreeing = (near & (abs(zoom - zoom.swapaxes(1, 2)) < 0.25)) * weights[:, None, :]
        votes = agreeing.sum(axis=2)
        for number in np.flatnonzero(votes.max(axis=1) >= _MIN_VOTES):
            party = agreeing[number, votes[number].argmax()] > 0
            placement = _fitted(ours[number, party], theirs[number, party])
            yield votes[number].max(), int(number), placement


def _steps(places: Floats) -> np.typing.NDArray[np.complex64]:
    points = (places[..., 0] + 1j * places[..., 1]).astype(np.complex64)
    steps: np.typing.NDArray[np.complex64] = points[:, None, :] - points[:, :, None]
    return steps


def _fitted(ours: Floats, theirs: Floats) -> Placement:
    """By least squares. The radii count too, which settles the scale where the spots are close together."""
    our_centre, their_centre = (places.mean(axis=0) * (1, 1, 0) for places in (ours, theirs))
    scale = float(((ours - our_centre) * (theirs - their_centre)).sum() / ((ours - our_centre) ** 2).sum())
    x, y, _ = their_centre - scale * our_centre
    return Placement(float(x), float(y), scale, scale)


def landmarks_of(picture: Image.Image, count: int = _KEPT) -> Landmarks:
    """The strongest peaks of a difference of Gaussians. Blank rows make up the count."""
    pixels = np.asarray(picture, np.float32)
    levels = np.stack([blurred(pixels, sigma) for sigma in _SIGMAS])
    strength = abs(np.diff(levels, axis=0))
    around = _greatest(strength[:-2], strength[1:-1], strength[2:])
    around = _greatest(around[:, :-2], around[:, 1:-1], around[:, 2:])
    around = _greatest(around[..., :-2], around[..., 1:-1], around[..., 2:])
    peaks = np.flatnonzero(strength[1:-1, 1:-1, 1:-1] >= np.maximum(around, 0.05))
    level, y, x = (index + 1 for index in np.unravel_index(peaks, around.shape))

    peak = strength[level, y, x]
    bend_x = 2 * peak - strength[level, y, x - 1] - strength[level, y, x + 1]
    bend_y = 2 * peak - strength[level, y - 1, x] - strength[level, y + 1, x]
    on_edge = np.minimum(bend_x, bend_y) < 0.02 * np.maximum(bend_x, bend_y)  # A frame has peaks all along it.
    # Large spots are favoured, since a copy at another size loses or gains the small ones.
    chosen = np.argsort(-peak * _SIGMAS[level] ** 2 * ~on_edge, kind="stable")[:count]
    level, y, x, peak = level[chosen], y[chosen], x[chosen], peak[chosen]
    radius = 1.4 * _SIGMAS[level] * 2 ** (_summit(strength[level - 1, y, x], peak, strength[level + 1, y, x]) / 3)
    across = x + _summit(strength[level, y, x - 1], peak, strength[level, y, x + 1])
    down = y + _summit(strength[level, y - 1, x], peak, strength[level, y + 1, x])

    reach = radius[:, None] * _GRID
    patches = _sampled(levels, level, down[:, None] + reach, across[:, None] + reach)
    outline = _unit(np.asarray(picture.resize((_GRID.size,) * 2, Image.Resampling.BOX), np.float32).ravel())
    spots = Landmarks(
        np.ones((count, 3), np.float32), np.zeros((count, outline.size), np.float32), outline, picture.size
    )
    spots.places[: len(chosen)] = np.stack([across + 0.5, down + 0.5, radius], axis=1)
    spots.patches[: len(chosen)] = _unit(patches.reshape(-1, outline.size))
    return spots


def _greatest(first: Floats, second: Floats, third: Floats) -> Floats:
    # In two steps, since mypy takes minutes over nested calls of np.maximum on slices.
    greater: Floats = np.maximum(first, second)
    greatest: Floats = np.maximum(greater, third)
    return greatest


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


def _flip(patches: Floats) -> Floats:
    return patches.reshape(-1, _GRID.size)[:, ::-1].reshape(patches.shape)


def _unit(patches: Floats) -> Floats:
    centred = patches - patches.mean(axis=-1, keepdims=True)
    unit: Floats = centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-6)
    return unit
