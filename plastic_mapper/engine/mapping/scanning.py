"""One pass over one cube: this thread reads and writes while the workers compute."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import shapely
import torch
from rasterio.windows import Window

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.cubes.calibration import Calibration
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.cubes.false_colour import false_colour, paint
from plastic_mapper.engine.cubes.usability import VOTE_REACH, State, find_faults, judge
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.inference.prediction import Predictor, Preparation, tile_workers
from plastic_mapper.engine.inference.tiling import Box, Strip, StripBuffer, Tile, plan_strips
from plastic_mapper.engine.mapping.area import Area
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.surveys import vectorising
from plastic_mapper.engine.surveys.detections import Coverage, Detections
from plastic_mapper.engine.surveys.rasters import BLOCK_ROWS, RasterWriter, as_percent

# Two strips are in memory at a time.
_STRIP_BYTES = 110 * 2**20
_LARGE_TILE, _SMALL_TILE = 512, 256
# A wider network's activations for a large tile would not fit in memory.
_MAX_NARROW_WIDTH = 16
_BARE_PROBABILITY = 0.1


@dataclass(frozen=True)
class _TileResult:
    core: Box
    parts: Detections | None
    ground: dict[int, shapely.Geometry]
    percent: Array
    picture: Array


class Scanner:
    def __init__(
        self,
        cube: Cube,
        calibration: Calibration,
        area: Area,
        model: Model,
        threshold: float,
        device: torch.device,
        tile_size: int | None = None,
    ) -> None:
        self._cube, self._calibration, self._area = cube, calibration, area
        self._card, self._threshold = model.card, threshold
        self._channels = false_colour(cube, calibration, model.card.wavelengths)
        ground, bands = calibration.ground, calibration.bands
        offsets = bands.offsets - calibration.radiometry.dark
        preparation = Preparation(bands.weights / ground[:, None], offsets / ground, ground)
        self._predictor = Predictor(model, preparation, device)
        self._strips = self._plan(model, tile_size)

    @property
    def pixels(self) -> int:
        return sum(_size(tile.core) for strip in self._strips for tile in strip.tiles)

    def scan(self, rasters: RasterWriter, advance: Callable[[int], None]) -> Coverage:
        """What the cube shows, in pixel coordinates. `advance` hears of each tile's pixels."""
        parts = [Detections.none(len(self._card.classes), len(self._card.wavelengths))]
        ground: dict[int, list[shapely.Geometry]] = {state: [] for state in State}
        cores = []
        for result in self._results():
            rasters.write(_window(result.core), result.percent, result.picture)
            parts += [result.parts] if result.parts else []
            for state, outline in result.ground.items():
                ground[state].append(outline)
            cores.append(result.core)
            advance(_size(result.core))
        items = vectorising.join_across_tiles(Detections.concatenated(parts), cores)
        return _coverage(items, {key: vectorising.merge_ground(all) for key, all in ground.items()})

    def _plan(self, model: Model, size: int | None) -> list[Strip]:
        stride = model.network.stride
        step = max(stride, BLOCK_ROWS)
        halo = _rounded_up(model.network.reach + max(vectorising.GROUND_DISTANCE, VOTE_REACH), step)
        pixel_bytes = len(self._calibration.bands.used) * self._cube.dtype.itemsize

        def tiles_across(size: int) -> int:
            return _STRIP_BYTES // (pixel_bytes * (size + 2 * halo) * size)

        # Large tiles waste less on halos, but some files are decoded once for each panel.
        if size is None:
            fits = tiles_across(_LARGE_TILE) * _LARGE_TILE >= self._area.box.shape[1]
            is_narrow = model.card.widths[0] <= _MAX_NARROW_WIDTH
            size = _LARGE_TILE if fits and is_narrow else _SMALL_TILE
        size = _rounded_up(size, stride)
        strips = plan_strips(self._area.scene, self._area.box, size, halo, tiles_across(size) or 1)
        needed = ([tile for tile in each.tiles if self._area.is_near(tile.core)] for each in strips)
        return [Strip(tiles) for tiles in needed if tiles]

    def _results(self) -> Iterator[_TileResult]:
        bands = self._calibration.bands.used
        with self._cube.reader() as reader, tile_workers() as workers:
            buffer = StripBuffer(
                len(bands), self._cube.dtype, lambda box, out: reader.read(bands, _window(box), out)
            )

            def submit(strip: Strip) -> list[Future[_TileResult]]:
                stored = buffer.read(strip.box)
                return [
                    workers.submit(
                        self._map_tile,
                        tile,
                        stored[:, *tile.padded.within(strip.box)],
                        self._area.mask(tile.core),
                    )
                    for tile in strip.tiles
                ]

            running: Sequence[Future[_TileResult]] = []
            for strip in self._strips:
                earlier, running = running, submit(strip)
                yield from (future.result() for future in earlier)
            yield from (future.result() for future in running)

    def _map_tile(self, tile: Tile, stored: Array, in_area: Mask) -> _TileResult:
        calibration, core = self._calibration, tile.core.within(tile.padded)
        faults = find_faults(stored, self._cube.nodata, calibration.sample.maximum)
        parts = None
        if faults.missing[core].all():
            states = np.full(faults.missing.shape, State.NO_DATA, np.uint8)
            probability = np.zeros(states.shape, np.float32)
        else:
            prediction = self._predictor.predict(stored, faults.missing)
            probability = prediction.probability
            dark = prediction.brightness < calibration.darkest
            states, plastic = judge(faults, dark, probability >= self._threshold)
            if plastic[core].any():
                bare = (states != State.NO_DATA) & ~plastic & (probability < _BARE_PROBABILITY)
                parts = vectorising.find_parts(
                    tile, plastic, bare, prediction, stored, calibration.signal
                )
        states = states[core] * in_area
        return _TileResult(
            tile.core,
            parts,
            vectorising.outlines_by_value(states, tile.core),
            as_percent(probability[core], states == State.ASSESSED),
            paint(stored[:, *core], self._channels, ~faults.missing[core] & in_area),
        )


def _coverage(items: Detections, ground: dict[int, shapely.Geometry]) -> Coverage:
    assessed = ground[State.ASSESSED]
    shapely.prepare(assessed)
    # Items were found whole; those that reach out of the area are cut at its edge.
    outlines = items.outlines.copy()
    reaching_out = ~shapely.covers(assessed, outlines)
    outlines[reaching_out] = polygonal(shapely.intersection(outlines[reaching_out], assessed))

    reasons = {state.name.lower(): ground[state] for state in (State.TOO_DARK, State.SATURATED)}
    # The empty corners around a flight line were never flown; a gap within it was.
    flown = shapely.GeometryCollection([assessed, *reasons.values()]).convex_hull
    empty = shapely.get_parts(ground[State.NO_DATA])
    shapely.prepare(flown)
    reasons[State.NO_DATA.name.lower()] = shapely.MultiPolygon(
        list(empty[shapely.covers(flown, empty)])
    )
    return Coverage(items.with_outlines(outlines)[~shapely.is_empty(outlines)], assessed, reasons)


def _window(box: Box) -> Window:
    return Window(box.left, box.top, box.right - box.left, box.bottom - box.top)


def _size(box: Box) -> int:
    return box.shape[0] * box.shape[1]


def _rounded_up(value: int, step: int) -> int:
    return -(-value // step) * step
