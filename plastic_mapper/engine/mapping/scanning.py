"""One pass over one cube: this thread supplies and writes while the workers compute."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import shapely
import torch
from threadpoolctl import threadpool_limits

from plastic_mapper.engine.arrays import Array, Mask
from plastic_mapper.engine.cubes.calibration import Calibration
from plastic_mapper.engine.cubes.cube import Cube
from plastic_mapper.engine.cubes.false_colour import false_colour, paint
from plastic_mapper.engine.cubes.usability import VOTE_REACH, State, find_faults, judge
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.inference.devices import tile_workers
from plastic_mapper.engine.inference.prediction import MIN_SCREENED_THRESHOLD, Predictor
from plastic_mapper.engine.inference.runners import Preparation
from plastic_mapper.engine.inference.tiling import Box, Tile, plan_tiles, rounded_up
from plastic_mapper.engine.mapping.area import Area
from plastic_mapper.engine.mapping.supplying import supply, window_of
from plastic_mapper.engine.networks.model import Model
from plastic_mapper.engine.reporting import Reporter
from plastic_mapper.engine.stored import Stored
from plastic_mapper.engine.surveys import vectorising
from plastic_mapper.engine.surveys.detections import Coverage, Detections
from plastic_mapper.engine.surveys.rasters import BLOCK_ROWS, RasterWriter, as_percent

# For the stored values of all the tiles in hand: one for each worker, and one being read.
_BUFFER_BYTES = 210 * 2**20
_TILE_ROWS = 256
# The arrays that a worker makes grow with a tile's pixels, whatever their bytes in the file.
_MAX_COLUMNS_IN_HAND = 2**13
_BARE_PROBABILITY = 0.1


@dataclass(frozen=True)
class _TileResult:
    core: Box
    parts: Detections | None
    ground: dict[int, shapely.Geometry]
    percent: Array
    picture: Array


@dataclass(frozen=True)
class Method:
    """How every cube of a survey is mapped."""

    model: Model
    threshold: float
    device: torch.device
    exact: bool
    tile_size: int | None


class Scanner:
    def __init__(
        self, cube: Cube, calibration: Calibration, area: Area, method: Method, reporter: Reporter
    ) -> None:
        self._cube, self._calibration, self._area, self._method = cube, calibration, area, method
        self._card = method.model.card
        self._channels = false_colour(cube, calibration, self._card.wavelengths)
        self._predictor = Predictor(
            method.model,
            preparation_of(calibration),
            method.device,
            exact=method.exact or method.threshold < MIN_SCREENED_THRESHOLD,
            warn=reporter.warning,
        )
        self._surround = rounded_up(
            max(vectorising.GROUND_DISTANCE, VOTE_REACH), self._predictor.grid
        )
        self._in_hand = self._predictor.workers + 1
        self._tiles = self._plan()

    @property
    def pixels(self) -> int:
        return sum(_size(tile.core) for tile in self._tiles)

    def scan(self, rasters: RasterWriter, advance: Callable[[int], None]) -> Coverage:
        """What the cube shows, in pixel coordinates. `advance` hears of each tile's pixels."""
        parts = [Detections.none(len(self._card.classes), len(self._card.wavelengths))]
        ground: dict[int, list[shapely.Geometry]] = {state: [] for state in State}
        cores = []
        for result in self._results():
            rasters.write(window_of(result.core), result.percent, result.picture)
            parts += [result.parts] if result.parts else []
            for state, outline in result.ground.items():
                ground[state].append(outline)
            cores.append(result.core)
            advance(_size(result.core))
        with ThreadPoolExecutor(1) as helper:
            overviews = helper.submit(rasters.add_overviews)
            parts = [Detections.concatenated(parts)]  # a dump's spectra are not to be held twice
            items = vectorising.join_across_tiles(parts.pop(), cores)
            merged = {key: vectorising.merge_ground(all) for key, all in ground.items()}
            overviews.result()
        return _coverage(items, merged)

    def _plan(self) -> list[Tile]:
        """Tiles as wide as memory allows, which suits the way files are laid out."""
        grid, size = self._predictor.grid, self._method.tile_size
        halo = rounded_up(self._predictor.margin + self._surround, max(grid, BLOCK_ROWS))
        rows, columns = 2 * _TILE_ROWS, _MAX_COLUMNS_IN_HAND
        if not self._suits_tall_tiles:
            rows = _TILE_ROWS
            pixel_bytes = len(self._calibration.bands.used) * self._cube.dtype.itemsize
            columns = min(_BUFFER_BYTES // (pixel_bytes * (rows + 2 * halo)), columns)
        columns = max(columns // self._in_hand // _TILE_ROWS, 1) * _TILE_ROWS
        shape = (rounded_up(size, grid),) * 2 if size else (rows, columns)
        tiles = plan_tiles(self._area.scene, self._area.box, shape, halo)
        return [tile for tile in tiles if self._area.is_near(tile.core)]

    @property
    def _suits_tall_tiles(self) -> bool:
        """They have less halo, but hold more of the file, and a few would leave cores idle."""
        is_long = self._area.box.shape[0] >= 2 * _TILE_ROWS * self._predictor.workers
        return is_long and self._cube.is_mappable and self._cube.columns <= _MAX_COLUMNS_IN_HAND

    def _results(self) -> Iterator[_TileResult]:
        bands = self._calibration.bands.used
        with (
            self._cube.reader() as reader,
            tile_workers(self._predictor.workers) as workers,
            threadpool_limits(1, "blas"),  # numpy's own threads would fight with the workers
        ):
            running: deque[Future[_TileResult]] = deque()
            for tile, stored in supply(reader, bands, self._tiles, self._in_hand):
                in_area = self._area.mask(tile.core)
                running.append(workers.submit(self._map_tile, tile, stored, in_area))
                if len(running) == self._in_hand:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    def _map_tile(self, tile: Tile, stored: Stored, in_area: Mask) -> _TileResult:
        calibration, core = self._calibration, tile.core.within(tile.padded)
        faults = find_faults(stored, self._cube.nodata, calibration.sample.maximum)
        parts = None
        if faults.missing[core].all():
            states = np.full(faults.missing.shape, State.NO_DATA, np.uint8)
            probability = np.zeros(states.shape, np.float32)
        else:
            wanted = tile.core.grown(self._surround, tile.padded).moved(
                -tile.padded.top, -tile.padded.left
            )
            prediction = self._predictor.predict(stored, faults.missing, wanted)
            probability = prediction.probability
            dark = prediction.brightness < calibration.darkest
            states, plastic = judge(faults, dark, probability >= self._method.threshold)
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
            paint(stored, core, self._channels, ~faults.missing[core] & in_area),
        )


def preparation_of(calibration: Calibration) -> Preparation:
    ground, bands = calibration.ground, calibration.bands
    return Preparation(
        weights=bands.weights / ground[:, None],
        offsets=(bands.offsets - calibration.radiometry.dark) / ground,
        ground=ground,
        dark=calibration.radiometry.dark,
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


def _size(box: Box) -> int:
    return box.shape[0] * box.shape[1]
