"""The QGIS styles that a survey carries, so that it looks right without the plugin."""

import sqlite3
from collections.abc import Sequence
from html import escape
from string import Template

from plastic_mapper.engine.surveys.legends import LEGENDS
from plastic_mapper.paths import shipped
from plastic_mapper.terms import OUTCOMES, POLYMER_COLOURS, POLYMER_LABELS, STATUSES, UNKNOWN

_STYLE_TABLE = """
    CREATE TABLE layer_styles (
        id INTEGER PRIMARY KEY AUTOINCREMENT, f_table_catalog TEXT(256), f_table_schema TEXT(256),
        f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT,
        styleSLD TEXT, useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),
        update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
    )
"""


def store_styles(geopackage: sqlite3.Connection, layers: Sequence[str], *, for_crew: bool) -> None:
    """Where QGIS and QField look for the default styles and forms of a GeoPackage."""
    geopackage.execute(_STYLE_TABLE)
    geopackage.execute(
        "INSERT INTO gpkg_contents (table_name, identifier, data_type, srs_id)"
        " VALUES ('layer_styles', 'layer_styles', 'attributes', 0)"
    )
    geopackage.executemany(
        "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, styleName,"
        " f_geometry_column, styleQML, useAsDefault) VALUES ('', '', ?, ?, 'geom', ?, 1)",
        [(layer, layer, style_of(layer, for_crew=for_crew)) for layer in layers],
    )


def style_of(layer: str, *, for_crew: bool = False) -> str:
    """The layer's style as QML."""
    if layer in LEGENDS:
        return _ruled_style(layer)
    # An empty value is QGIS's category for all other values.
    values = {name: "" if name == UNKNOWN else name for name in POLYMER_LABELS}
    return Template(_read(f"{layer}.qml")).safe_substitute(
        categories="".join(
            f'<category value="{value}" label="{name}" symbol="{name}" render="true"/>'
            for name, value in values.items()
        ),
        symbols="".join(_symbol("item", name, POLYMER_COLOURS[name]) for name in values),
        polymer_choices=_choices(POLYMER_LABELS),
        status_choices=_choices(STATUSES),
        crew_defaults=_read("crew_defaults.xml") if for_crew else "",
        outcome_fields=Template(_read("outcome_fields.xml")).substitute(
            choices=_choices(("", *OUTCOMES))
        ),
    )


def _ruled_style(layer: str) -> str:
    legend, kind = LEGENDS[layer], "outline" if layer in ("change", "spots") else "zone"
    return Template(_read("ruled.qml")).substitute(
        rules="".join(
            f'<rule key="{name}" symbol="{name}" label="{label}" filter="{escape(test)}"/>'
            for name, (label, test, _) in enumerate(legend)
        ),
        symbols="".join(
            _symbol(
                kind if colour else "hatched", str(name), colour or (), is_item=layer == "change"
            )
            for name, (_, _, colour) in enumerate(legend)
        ),
    )


def _symbol(kind: str, name: str, colour: Sequence[int], *, is_item: bool = True) -> str:
    values = {"name": name, "colour": ",".join(map(str, colour))}
    dot = Template(_read("dot.xml")).substitute(values) if is_item else ""
    return Template(_read(f"{kind}_symbol.xml")).substitute(values, dot=dot)


def _choices(values: Sequence[str]) -> str:
    options = "".join(
        f'<Option type="Map"><Option name="{value.replace("_", " ") or "-"}" type="QString"'
        f' value="{value}"/></Option>'
        for value in values
    )
    return (
        '<editWidget type="ValueMap"><config><Option type="Map">'
        f'<Option name="map" type="List">{options}</Option></Option></config></editWidget>'
    )


def _read(name: str) -> str:
    return shipped(f"resources/styles/{name}").read_text(encoding="utf-8")
