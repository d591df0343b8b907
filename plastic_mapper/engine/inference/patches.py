"""The parts of a tile that the U-Net must see, packed side by side to be run in one go."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, groupby
from operator import attrgetter, itemgetter

import numpy as np

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.inference.tiling import Box, rounded_up

# A convolution is compiled for each shape that it meets, so sheets come in few sizes.
_SHEET_STEP = 16
# The last shelf is half empty, so small patches waste less of a narrow sheet.
_NARROW_SHEET = 96


@dataclass(frozen=True)
class Sheet:
    box: Box
    places: list[tuple[Box, Box]]
    """Each patch, and the place on the sheet of the patch with its margin."""


def with_neighbours(cells: Array, combine: np.ufunc) -> Array:
    """Each cell combined with its eight neighbours."""
    padded = np.pad(cells, 1)
    rows = combine(combine(padded[:-2], padded[1:-1]), padded[2:])
    return combine(combine(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def grown(cells: Mask) -> Mask:
    return with_neighbours(cells, np.logical_or)


def boxes_around(cells: Mask, cell: int, margin: int) -> list[Box]:
    """A box in pixels for each clump of true cells, or one for all if that is less work."""
    rows, edges = np.nonzero(np.diff(cells, prepend=False, append=False))
    runs = zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    boxes: list[Box] = []
    growing: list[Box] = []
    for row, own in groupby(runs, key=itemgetter(0)):
        top = row * cell
        boxes += [box for box in growing if box.bottom < top]
        pieces = [box for box in growing if box.bottom >= top]
        pieces += [Box(top, start * cell, top + cell, stop * cell) for _, start, stop in own]
        growing = []
        for box in sorted(pieces, key=attrgetter("left")):
            touches = growing and box.left <= growing[-1].right
            growing.append(growing.pop().joined(box) if touches else box)
    boxes += growing
    if len(boxes) < 2:
        return boxes

    def work(box: Box) -> int:
        return (box.shape[0] + 2 * margin) * (box.shape[1] + 2 * margin)

    whole = reduce(Box.joined, boxes)
    return boxes if sum(map(work, boxes)) < work(whole) else [whole]


def cut_up(boxes: Iterable[Box], side: int, grid: int) -> list[Box]:
    """Even pieces of at most `side` pixels. The boxes start on the grid, and so do the pieces."""

    def spans(low: int, high: int) -> list[tuple[int, int]]:
        pieces = -(-(high - low) // side)
        step = rounded_up(-(-(high - low) // pieces), grid)
        return [(start, min(start + step, high)) for start in range(low, high, step)]

    return [
        Box(top, left, bottom, right)
        for box in boxes
        for top, bottom in spans(box.top, box.bottom)
        for left, right in spans(box.left, box.right)
    ]


def pack(patches: Sequence[Box], margin: int, side: int, grid: int) -> Iterator[Sheet]:
    """Sheets of at most about as many pixels as a square of that `side`."""
    # A patch must start on the grid, though its margin need not.
    corner = Box(0, 0, 0, 0).moved(-margin % grid, -margin % grid)
    places = [
        (patch, corner.sized(*(rounded_up(length + 2 * margin, grid) for length in patch.shape)))
        for patch in sorted(patches, key=lambda patch: patch.shape, reverse=True)
    ]
    narrow = min(_NARROW_SHEET, side)
    wide = [each for each in places if each[1].right > narrow]
    small = [each for each in places if each[1].right <= narrow]
    return chain(_shelved(wide, side, side), _shelved(small, side**2 // narrow, narrow))


def _shelved(waiting: list[tuple[Box, Box]], height: int, width: int) -> Iterator[Sheet]:
    """Each shelf takes the tallest patches that still fit on it."""
    places: list[tuple[Box, Box]] = []
    top = 0
    while waiting:
        shelf_height, left, rest = waiting[0][1].shape[0], 0, []
        if places and top + shelf_height > height:
            yield _sheet(places)
            places, top = [], 0
        for patch, place in waiting:
            if left and left + place.right > width:
                rest.append((patch, place))
            else:
                places.append((patch, place.moved(top, left)))
                left += place.shape[1]
        waiting, top = rest, top + shelf_height
    if places:
        yield _sheet(places)


def _sheet(places: list[tuple[Box, Box]]) -> Sheet:
    bottom, right = (max(getattr(at, side) for _, at in places) for side in ("bottom", "right"))
    return Sheet(Box(0, 0, rounded_up(bottom, _SHEET_STEP), rounded_up(right, _SHEET_STEP)), places)
