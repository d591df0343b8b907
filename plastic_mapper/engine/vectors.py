"""Reading the user's polygon layers, and writing vector files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import InputError, require_file
from plastic_mapper.engine.georeferencing import polygonal, reproject

_LAYER_MARK = "|layername="


@dataclass(frozen=True)
class Polygons:
    """The ground that a user's layer covers."""

    path: Path
    outline: shapely.Geometry
    crs: str | None

    def in_crs(self, crs: str | None) -> shapely.Geometry:
        if not crs:
            return self.outline
        if not self.crs:
            raise InputError(
                self.path, "it has no CRS", "Save it from QGIS with its coordinate system"
            )
        # A straight edge in one CRS is a curve in another.
        dense = shapely.segmentize(self.outline, self.outline.envelope.length / 400 or 1)
        moved = reproject(np.array([dense]), self.crs, crs)
        if not np.isfinite(shapely.get_coordinates(moved)).all():
            raise InputError(
                self.path, "its coordinates do not fit its CRS", "Assign the right CRS"
            )
        return polygonal(moved)[0]


def read_polygons(source: Path | str) -> Polygons:
    """Reads a file of polygons. `FILE|layername=NAME` picks one of several layers, as in QGIS."""
    name, _, layer = str(source).partition(_LAYER_MARK)
    path = Path(name)
    require_file(path)
    try:
        layers = [name for name, kind in pyogrio.list_layers(path) if kind]
        if len(layers) > 1 and not layer:
            raise InputError(
                path,
                f"it holds several layers ({', '.join(layers)})",
                f'Name one, as in "{path.name}{_LAYER_MARK}{layers[0]}"',
            )
        meta, _, wkb, _ = raw.read(path, layer or next(iter(layers), 0), columns=[], force_2d=True)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            path, "it cannot be read as a vector layer", "Give a GeoPackage, shapefile or GeoJSON"
        ) from error
    outline = shapely.union_all(polygonal(shapely.from_wkb([] if wkb is None else wkb)))
    if outline.is_empty and (wkb is None or len(wkb)):
        raise InputError(path, "it holds no polygons", "Give a polygon layer")
    return Polygons(path, outline, meta["crs"])


def write_features(
    path: Path,
    geometries: Array,
    fields: Mapping[str, Array],
    crs: str | None,
    kind: str,
    **options: Any,
) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            raw.write(
                path,
                shapely.to_wkb(geometries),
                list(fields.values()),
                list(fields),
                geometry_type=kind,
                promote_to_multi=kind.startswith("Multi"),
                crs=crs,
                **options,
            )
        except (DataSourceError, DataLayerError) as error:
            raise OSError(error) from error


def write_geopackage_layer(
    path: Path,
    layer: str,
    geometries: Array,
    fields: Mapping[str, Array],
    crs: str | None,
    kind: str = "MultiPolygon",
) -> None:
    # QGIS 3.22 warns of any later version.
    options = {"driver": "GPKG", "layer": layer, "dataset_options": {"VERSION": "1.3"}}
    write_features(path, geometries, fields, crs, kind, **options)
