"""Small cubes in real file formats, painted from spectra that the test chooses."""

import csv
from dataclasses import dataclass, field, replace

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from affine import Affine

from plastic_mapper.engine.training import band_table
from plastic_mapper.engine.training.specimens import GRID_NM

WAVELENGTHS = np.arange(900.0, 1701.0, 10.0)
UTM = "EPSG:32633"
PIXEL = 0.05
ORIGIN = Affine(PIXEL, 0, 500_000, 0, -PIXEL, 4_600_000)
ENVI_TYPES = {"uint8": 1, "int16": 2, "float32": 4, "uint16": 12}


@dataclass(frozen=True)
class Scene:
    values: np.ndarray
    wavelengths: np.ndarray = field(default_factory=WAVELENGTHS.copy)
    transform: Affine | None = ORIGIN
    crs: str | None = UTM

    @classmethod
    def read(cls, path):
        with rasterio.open(path) as dataset:
            return cls(dataset.read(), WAVELENGTHS, dataset.transform, dataset.crs.to_string())

    def but(self, **changes):
        return replace(self, **changes)

    def bands(self, chosen):
        return self.but(values=self.values[chosen], wavelengths=self.wavelengths[chosen])

    def columns(self, start, stop):
        moved = self.transform * Affine.translation(start, 0)
        return self.but(values=self.values[:, :, start:stop], transform=moved)

    def box(self, left, top, right, bottom):
        """The ground under these pixels."""
        return shapely.box(*self.transform * (left, bottom), *self.transform * (right, top))

    def geotiff(self, path, *, tagged=True, **options):
        bands, rows, columns = self.values.shape
        profile = {"driver": "GTiff", "dtype": self.values.dtype, "crs": self.crs, **options}
        profile |= {"transform": self.transform} if self.transform else {}
        with rasterio.open(
            path, "w", count=bands, height=rows, width=columns, **profile
        ) as dataset:
            dataset.write(self.values)
            for band, wavelength in enumerate(self.wavelengths if tagged else [], 1):
                dataset.update_tags(band, wavelength=wavelength)
        return path

    def envi(self, path, interleave="bil", *, big_endian=False, offset=0, **entries):
        """Written without GDAL. An entry of None is left out of the header."""
        bands, rows, columns = self.values.shape
        ordered = self.values.transpose(
            {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave]
        )
        stored = ordered.astype(self.values.dtype.newbyteorder(">" if big_endian else "<"))
        path.write_bytes(b"\x07" * offset + stored.tobytes())
        header = {
            "samples": columns,
            "lines": rows,
            "bands": bands,
            "header_offset": offset,
            "data_type": ENVI_TYPES[self.values.dtype.name],
            "interleave": interleave,
            "byte_order": int(big_endian),
            "wavelength": listed(self.wavelengths),
        }
        if self.crs:
            a, _, x, _, e, y = self.transform[:6]
            header["map_info"] = f"{{UTM, 1, 1, {x}, {y}, {a}, {-e}, 33, North, WGS-84}}"
        lines = [
            f"{k.replace('_', ' ')} = {v}" for k, v in (header | entries).items() if v is not None
        ]
        path.with_suffix(".hdr").write_text("\n".join(["ENVI", *lines, ""]))
        return path

    def pictures(self, folder, suffix=".jpg"):
        """The drone paper's form: three equal channels, and the wavelength last in the name."""
        folder.mkdir()
        options = {"driver": "JPEG", "quality": 98} if suffix == ".jpg" else {"driver": "PNG"}
        for band, wavelength in zip(self.values, self.wavelengths, strict=True):
            path = folder / f"sequence_1_SWIR_fl01500_1659_{wavelength:04.0f}{suffix}"
            size = {"count": 3, "height": band.shape[0], "width": band.shape[1]}
            with rasterio.open(path, "w", dtype="uint8", **size, **options) as dataset:
                dataset.write(np.stack([band] * 3))
        return folder


def listed(values):
    return "{" + ", ".join(f"{value:g}" for value in values) + "}"


def spectrum(material):
    return np.interp(WAVELENGTHS, GRID_NM, band_table.reflectance(material))


def painted(patches, shape=(64, 96), ground=None, noise=0.002):
    """Reflectance of sand with patches: pairs of a material or a spectrum, and an index."""
    ground = spectrum("sand") if ground is None else ground
    values = np.tile(ground[:, None, None], (1, *shape))
    for material, where in patches:
        mask = np.zeros(shape, bool)
        mask[where] = True
        values[:, mask] = (spectrum(material) if isinstance(material, str) else material)[:, None]
    values += np.random.default_rng(0).normal(0, noise, values.shape)
    return Scene(values.astype(np.float32))


def read_columns(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def write_layer(path, outlines, crs=UTM, **options):
    wkb = shapely.to_wkb(np.array(outlines, dtype=object))
    pyogrio.raw.write(path, wkb, [], [], geometry_type="Unknown", crs=crs, **options)
    return path


def read_layer(path, layer=None):
    """Through GDAL, as another program would. A survey folder stands for its GeoPackage."""
    if path.is_dir():
        path, layer = path / "survey.gpkg", layer or "items"
    meta, _, wkb, columns = pyogrio.raw.read(path, layer)
    geometry = {} if wkb is None else {"outline": shapely.from_wkb(wkb)}
    return dict(zip(meta["fields"], columns, strict=True)) | geometry
