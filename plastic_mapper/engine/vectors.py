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
from pyproj import CRS

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import InputError, require_file
from plastic_mapper.engine.georeferencing import polygonal, reproject

_LAYER_MARK = "|layername="
_PIECES = 400

# It writes only new files in staging folders, which need not wait for the disk after each table.
pyogrio.set_gdal_config_options({"OGR_SQLITE_SYNCHRONOUS": "OFF"})


@dataclass(frozen=True)
class UserLayer:
    path: Path
    geometries: Array
    fields: dict[str, Array]
    crs: str | None

    def names(self, wanted: str | None) -> Array:
        """From the field that is wanted or called name, or the first with text, or by counting."""
        by_spelling = {key.casefold(): values for key, values in self.fields.items()}
        if wanted and wanted.casefold() not in by_spelling:
            remedy = f"Choose one of: {', '.join(self.fields)}"
            raise InputError(self.path, f"it has no field {wanted}", remedy)
        texts = (values for values in self.fields.values() if values.dtype == object)
        first_text = next(texts, np.full(len(self.geometries), None))
        values = by_spelling.get((wanted or "name").casefold(), first_text).tolist()
        names = (f"{each:.15g}" if isinstance(each, float) else each for each in values)
        numbered = (n if each in (None, "", "nan") else each for n, each in enumerate(names, 1))
        return np.array(list(map(str, numbered)), object)

    def in_crs(self, crs: str | None) -> Array:
        if not crs:
            return self.geometries
        if not self.crs:
            raise InputError(
                self.path, "it has no CRS", "Save it from QGIS with its coordinate system"
            )
        if CRS(self.crs) == CRS(crs):
            return self.geometries
        # A straight edge in one CRS is a curve in another.
        pieces = max(_PIECES // (len(self.geometries) or 1), 8)
        longest = shapely.length(shapely.envelope(self.geometries)) / pieces
        dense = shapely.segmentize(self.geometries, np.where(longest > 0, longest, 1))
        moved = reproject(dense, self.crs, crs)
        if not np.isfinite(shapely.get_coordinates(moved)).all():
            raise InputError(
                self.path, "its coordinates do not fit its CRS", "Assign the right CRS"
            )
        return moved


@dataclass(frozen=True)
class Polygons:
    """The ground that a user's layer covers."""

    path: Path
    outline: shapely.Geometry
    crs: str | None

    def in_crs(self, crs: str | None) -> shapely.Geometry:
        outlines = np.array([self.outline])
        return polygonal(UserLayer(self.path, outlines, {}, self.crs).in_crs(crs))[0]


def read_polygons(source: Path | str) -> Polygons:
    layer = read_user_layer(source)
    outline = shapely.union_all(polygonal(layer.geometries))
    if outline.is_empty and len(layer.geometries):
        raise InputError(layer.path, "it holds no polygons", "Give a polygon layer")
    return Polygons(layer.path, outline, layer.crs)


def read_user_layer(source: Path | str) -> UserLayer:
    """`FILE|layername=NAME` picks one of several layers, as in QGIS."""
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
        meta, _, wkb, columns = raw.read(path, layer or next(iter(layers), 0), force_2d=True)
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        raise InputError(
            path, "it cannot be read as a vector layer", "Give a GeoPackage, shapefile or GeoJSON"
        ) from error
    if wkb is None:
        raise InputError(path, "it holds no polygons", "Give a polygon layer")
    fields = dict(zip(meta["fields"], columns, strict=True))
    return UserLayer(path, shapely.from_wkb(wkb, on_invalid="fix"), fields, meta["crs"])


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
