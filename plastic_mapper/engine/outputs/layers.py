"""Features on their way into a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.georeferencing import WGS84, reproject
from plastic_mapper.engine.reporting import Result
from plastic_mapper.engine.surveys.survey import Features, Survey
from plastic_mapper.engine.surveys.totals import plain_number
from plastic_mapper.terms import COMPARISON_FILE


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    """The type of its geometries, as GDAL names it."""
    geometries: Array
    fields: dict[str, Array]
    """The first names each feature."""
    crs: str | None

    def __len__(self) -> int:
        return len(self.geometries)

    def __getitem__(self, rows: Array) -> "Layer":
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, geometries=self.geometries[rows], fields=fields)

    @cached_property
    def points(self) -> Array:
        """A point on each feature, as a centroid can miss a curved rope."""
        return shapely.point_on_surface(self.geometries)

    def with_fields(self, **fields: Array | str | None) -> "Layer":
        """A single value is given to every feature."""
        columns = {
            name: values if isinstance(values, np.ndarray) else np.full(len(self), values, object)
            for name, values in fields.items()
        }
        return replace(self, fields=self.fields | columns)

    def with_geometries(self, geometries: Array) -> "Layer":
        return replace(self, geometries=geometries)

    def joined(self, other: "Layer", name: str) -> "Layer":
        fields = {key: np.r_[values, other.fields[key]] for key, values in self.fields.items()}
        return Layer(name, self.kind, np.r_[self.geometries, other.geometries], fields, self.crs)

    def rows(self) -> Iterator[Result]:
        """Of a layer that holds only text and numbers."""
        for values in zip(*(each.tolist() for each in self.fields.values()), strict=True):
            plain = (plain_number(each) if isinstance(each, float) else each for each in values)
            yield dict(zip(self.fields, plain, strict=True))

    def with_places(self) -> "Layer":
        places = np.full((len(self), 2), np.nan)
        if self.crs:
            places = coordinates(reproject(self.points, self.crs, WGS84)).round(8)
        return self.with_fields(latitude=places[:, 1], longitude=places[:, 0])

    def in_crs(self, crs: str) -> "Layer":
        return replace(self, geometries=reproject(self.geometries, self.crs or crs, crs), crs=crs)


def coordinates(points: Array) -> Floats:
    """(points, 2), with NaN for those that are empty."""
    return shapely.bounds(points)[:, :2]


def changes_in(path: Path) -> Layer | None:
    """None unless `path` is a comparison: its folder, or the GeoPackage in it."""
    file = path if path.name == COMPARISON_FILE else path / COMPARISON_FILE
    if not file.is_file():
        return None
    try:
        meta, _, wkb, columns = raw.read(file, "change")
    except (DataSourceError, DataLayerError) as error:
        raise InputError(file, "it is damaged", "Compare the surveys again") from error
    fields = dict(zip(meta["fields"], columns, strict=True))
    return Layer("change", "MultiPolygon", shapely.from_wkb(wkb), fields, meta["crs"])


def items_of(survey: Survey, items: Features | None = None) -> Layer:
    """Measured as they are now. Unless others are given, they are those that count."""
    record, ruler, items = survey.record, survey.ruler, items or survey.counted_items()
    outlines = items.outlines()
    areas, lengths = ruler.sizes(outlines)
    fields = {
        "item_id": items["item_id"],
        "polymer": items.polymers(),
        "area_m2": areas,
        "length_m": lengths,
        "confidence": items["confidence"].astype(float),
        "needs_look": items["needs_look"].astype(bool).astype("int32"),
        "origin": items["origin"],
        "status": np.where(items["status"] == "confirmed", "confirmed", "unreviewed").astype(
            object
        ),
        "outcome": items["outcome"],
        "outcome_date": items["outcome_date"].astype("datetime64[D]"),
        "note": items["note"],
    }
    layer = Layer("items", "MultiPolygon", outlines, fields, ruler.crs)
    return layer.with_fields(survey=record["name"], survey_id=survey.code, date=record["date"])
