"""KMZ with names and colours, which GDAL's writer leaves out."""

from collections.abc import Iterator
from html import escape
from io import TextIOWrapper
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.georeferencing import WGS84
from plastic_mapper.engine.outputs.captions import captions, plain_values, printable
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.terms import CHANGE_COLOURS, POLYMER_COLOURS

_COLOURS = POLYMER_COLOURS | CHANGE_COLOURS | {"way": (0, 114, 178)}
_DATA = ("item_id", "polymer", "area_m2", "status", "survey_id", "pack", "stop", "change")


def write_kmz(path: Path, *layers: Layer) -> None:
    with (
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        TextIOWrapper(archive.open("doc.kml", "w"), encoding="utf-8") as file,
    ):
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<kml xmlns="http://www.opengis.net/kml/2.2">')
        file.write(f"<Document><name>{_text(path.stem)}</name>\n")
        file.writelines(_style(name, *colour) for name, colour in _COLOURS.items())
        for layer in layers:
            file.write(f"<Folder><name>{layer.name}</name>\n")
            file.writelines(_placemarks(layer[~shapely.is_empty(layer.geometries)].in_crs(WGS84)))
            file.write("</Folder>\n")
        file.write("</Document></kml>\n")


def _style(name: str, red: int, green: int, blue: int) -> str:
    colour = f"{blue:02x}{green:02x}{red:02x}"
    return (
        f'<Style id="{name}"><IconStyle><color>ff{colour}</color></IconStyle>'
        f"<LineStyle><color>ff{colour}</color><width>2</width></LineStyle>"
        f"<PolyStyle><color>b0{colour}</color></PolyStyle></Style>\n"
    )


def _placemarks(layer: Layer) -> Iterator[str]:
    fields = layer.fields
    data = {name: plain_values(fields[name]) for name in _DATA if name in fields}
    styles = fields.get("change", fields.get("polymer", np.full(len(layer), "way")))
    rows = next(iter(fields.values())), captions(layer), styles, _shapes(layer), *data.values()
    for name, caption, style, shape, *values in zip(*rows, strict=True):
        extended = "".join(
            f'<Data name="{key}"><value>{_text(value)}</value></Data>'
            for key, value in zip(data, values, strict=True)
        )
        # Viewers read a description as HTML, so it is escaped for that and again for XML.
        yield (
            f"<Placemark><name>{_text(name)}</name>"
            f"<description>{_text(_text(caption))}</description><styleUrl>#{style}</styleUrl>"
            f"<ExtendedData>{extended}</ExtendedData>{shape}</Placemark>\n"
        )


def _shapes(layer: Layer) -> list[str]:
    if layer.kind != "MultiPolygon":
        return [f"<{layer.kind}>{each}</{layer.kind}>" for each in _coordinates(layer.geometries)]
    polygons, item_of = shapely.get_parts(layer.geometries, return_index=True)
    rings, polygon_of = shapely.get_rings(polygons, return_index=True)
    boundaries = [""] * len(polygons)
    for polygon, ring in zip(polygon_of.tolist(), _coordinates(rings), strict=True):
        side = "innerBoundaryIs" if boundaries[polygon] else "outerBoundaryIs"
        boundaries[polygon] += f"<{side}><LinearRing>{ring}</LinearRing></{side}>"
    # An outline of a few centimetres needs a pin to be seen and to show its name.
    pins = shapely.points(layer.fields["longitude"], layer.fields["latitude"])
    shapes = [f"<Point>{each}</Point>" for each in _coordinates(pins)]
    for item, boundary in zip(item_of.tolist(), boundaries, strict=True):
        shapes[item] += f"<Polygon>{boundary}</Polygon>"
    return [f"<MultiGeometry>{each}</MultiGeometry>" for each in shapes]


def _coordinates(geometries: Array) -> Iterator[str]:
    """By way of WKT, which GEOS writes many times faster than Python formats numbers."""
    for wkt in shapely.to_wkt(geometries, rounding_precision=9):
        pairs = wkt[wkt.index("(") + 1 : -1].replace(" ", ",").replace(",,", " ")
        yield f"<coordinates>{pairs}</coordinates>"


def _text(value: object) -> str:
    return escape(printable(value), quote=False) if isinstance(value, str) else str(value or "")
