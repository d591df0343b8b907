"""Bringing each tile's stored values to the workers, with as little copying as the file allows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.cubes.cube import Reader
from plastic_mapper.engine.inference.tiling import Box, Tile, TileBuffer
from plastic_mapper.engine.stored import Stored


def supply(
    reader: Reader, bands: Array, tiles: Sequence[Tile], in_hand: int
) -> Iterator[tuple[Tile, Stored]]:
    """Only the last `in_hand` tiles may still be in use."""
    if reader.cube.is_mappable:
        return _mapped(reader, bands, tiles)

    def read_into(box: Box, out: Array) -> None:
        reader.read(bands, window_of(box), out)

    buffer = TileBuffer(len(bands), reader.cube.dtype, read_into, in_hand)
    return ((tile, Stored(buffer.read(tile.padded))) for tile in tiles)


def window_of(box: Box) -> Window:
    return Window(box.left, box.top, box.right - box.left, box.bottom - box.top)


def _mapped(reader: Reader, bands: Array, tiles: Sequence[Tile]) -> Iterator[tuple[Tile, Stored]]:
    """In the file's order, with a mapping for each row of tiles, which lets go of it afterwards."""
    top = attrgetter("core.top")
    for _, row in groupby(sorted(tiles, key=top), top):
        cube = reader.mapped()
        for tile in row:
            yield tile, Stored(cube[:, *window_of(tile.padded).toslices()], bands)
