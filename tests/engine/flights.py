"""One site flown again and again, each time a little out of register."""

import numpy as np
import shapely
from affine import Affine
from painting import Scene, painted
from scipy import ndimage

from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.recording import Camera, write_cube
from plastic_mapper.engine.training.shore import Litter, Shore, reflectances, strew
from plastic_mapper.terms import POLYMERS


class Site:
    def __init__(self, folder, rows=420, columns=480, items=220, seed=11):
        self.folder, self.generator = folder, np.random.default_rng(seed)
        self.shore = Shore(rows, columns, self.generator)
        self.litter = strew(self.shore, items, self.generator)
        self.plastic = np.flatnonzero(self.litter.materials < len(POLYMERS))

    def fly(self, without=(), exposure=90):
        """In raw counts, with noise of its own."""
        there = np.delete(np.arange(len(self.litter.materials)), np.array(without, int))
        litter = Litter(self.litter.outlines[there], self.litter.materials[there])
        optics = band_table.optics()
        palette = Camera(True, exposure).sees(reflectances(band_table.reflectance, optics), optics)
        write_cube(self.folder / "flight.tif", self.shore, litter, palette, True, self.generator)
        return Scene.read(self.folder / "flight.tif")

    def points(self, scene, items):
        """Where a scene that has its pixels as they were flown shows these items."""
        x, y = shapely.get_coordinates(shapely.point_on_surface(self.litter.outlines[items])).T
        return shapely.points(*scene.transform * (x, y))


def misplaced(scene, east=0.0, north=0.0, degrees=0.0):
    """The same pixels, said to lie elsewhere: turned anticlockwise about their middle."""
    middle = scene.transform * (scene.values.shape[2] / 2, scene.values.shape[1] / 2)
    error = Affine.translation(east, north) * Affine.rotation(degrees, middle)
    return scene.but(transform=error * scene.transform)


def resampled(scene, pixel):
    """On a grid with north up, as an orthomosaic is."""
    _, rows, columns = scene.values.shape
    x, y = scene.transform * np.array([[0, columns, 0, columns], [0, 0, rows, rows]])
    grid = Affine(pixel, 0, x.min(), 0, -pixel, y.max())
    row, column = np.mgrid[: np.ptp(y) // pixel, : np.ptp(x) // pixel] + 0.5
    column, row = ~scene.transform * grid * (column, row)
    values = [
        ndimage.map_coordinates(band, [row - 0.5, column - 0.5], order=1) for band in scene.values
    ]
    return scene.but(values=np.array(values), transform=grid)


def scattered(count, shape=(200, 300), seed=0):
    """Patches for `painted`, in no pattern."""
    generator = np.random.default_rng(seed)
    plots = np.mgrid[4 : shape[0] - 20 : 20, 4 : shape[1] - 20 : 20].reshape(2, -1).T
    corners = generator.permutation(plots)[:count] + generator.integers(9, size=(count, 2))
    return [
        (POLYMERS[number % 3], np.s_[top : top + 4 + number % 4, left : left + 5])
        for number, (top, left) in enumerate(corners)
    ]


def plain(patches, seed, shape=(200, 300)):
    """On ground with no grain at all, so that only the items can align two flights."""
    scene = painted(patches, shape, noise=0)
    noise = np.random.default_rng(seed).normal(0, 0.002, scene.values.shape)
    return scene.but(values=(scene.values + noise).astype("float32"))
