"""The cells of a crew's file, whatever its format, under the column names that we know."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyogrio
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError

from plastic_mapper.engine.errors import InputError, require_file
from plastic_mapper.engine.outputs.captions import plain_values
from plastic_mapper.engine.outputs.formats import FORMULA_MARKS

MAX_BYTES = 300_000_000
_TEXT, _SPREADSHEETS = (".csv", ".tsv", ".txt"), (".xlsx", ".ods")
_LAYERS = (".gpkg", ".shp", ".zip", ".geojson")
_MAX_TITLE_ROWS = 30
# For each column, the headings that it may have. Of several in one file, the first counts.
_HEADINGS = {
    "item": ("item_id", "item", "id"),
    "stop": ("stop", "stop_no", "stop_number", "stop_id"),
    "outcome": ("outcome", "result", "status"),
    "date": ("outcome_date", "outcome_on", "date"),
    "note": ("note", "notes", "comment", "comments"),
    "status": ("status",),
    "pack": ("pack", "pack_code"),
    "survey": ("survey_id",),
}


@dataclass(frozen=True)
class Row:
    place: str
    """Where in the file it is."""
    title: str
    """The text above its table."""
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def as_word(text: str) -> str:
    """Without the differences of case, spacing and punctuation: "Not found." is not_found."""
    return "_".join(re.findall(r"[^\W_]+", text.lower()))


def read_rows(path: Path) -> list[Row]:
    """The rows of every sheet or layer that has a column of outcomes, and one of items or stops."""
    require_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, "it is over 300 MB", "Give only the crew's results")
    suffix = path.suffix.lower()
    if suffix in _TEXT:
        # Under the wrong separator the headings do not come apart.
        tables = [table for each in _text_readings(path) if (table := _table("row", each))][:1]
    elif suffix in _SPREADSHEETS + _LAYERS:
        tables = [table for sheet in _sheets(path) if (table := _table(*sheet))]
    else:
        raise InputError(
            path, "its ending names no format", "Give a GeoPackage, shapefile, CSV or xlsx file"
        )
    if not tables:
        raise InputError(
            path,
            "it has no rows under the headings outcome and item_id or stop",
            "Fill in a file of the crew pack, or give the columns these names",
        )
    return [row for table in tables for row in table]


def _text_readings(path: Path) -> Iterator[list[list[str]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t":
            yield list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(
            path, "it is not a table in UTF-8 text", 'Save it as "CSV UTF-8", or as xlsx'
        ) from error


def _sheets(path: Path) -> Iterator[tuple[str, list[Sequence[str]]]]:
    is_spreadsheet = path.suffix.lower() in _SPREADSHEETS
    options = {"HEADERS": "DISABLE", "FIELD_TYPES": "STRING"} if is_spreadsheet else {}
    try:
        for name, _ in pyogrio.list_layers(path):
            meta, _, _, columns = raw.read(path, name, read_geometry=False, **options)
            texts = ([str(cell or "") for cell in plain_values(each)] for each in columns)
            rows: list[Sequence[str]] = list(zip(*texts, strict=True))
            yield f"{name}, row", rows if is_spreadsheet else [list(meta["fields"]), *rows]
    except (DataSourceError, DataLayerError) as error:
        raise InputError(path, "it is damaged or incomplete", "Ask for the file again") from error


def _table(place: str, rows: Sequence[Sequence[str]]) -> list[Row]:
    for start, headings in enumerate(rows[:_MAX_TITLE_ROWS]):
        if columns := _columns([as_word(each) for each in headings]):
            title = " ".join(cell for row in rows[:start] for cell in row)
            return [
                Row(f"{place} {number}", title, _cells(row, columns))
                for number, row in enumerate(rows[start + 1 :], start + 2)
                if row != headings
            ]
    return []


def _columns(headings: list[str]) -> dict[str, int]:
    columns = {}
    for column, names in _HEADINGS.items():
        if present := [headings.index(name) for name in names if name in headings]:
            columns[column] = present[0]
    if columns.get("status") == columns.get("outcome"):
        columns.pop("status", None)
    return columns if "outcome" in columns and columns.keys() & {"item", "stop"} else {}


def _cells(row: Sequence[str], columns: dict[str, int]) -> dict[str, str]:
    cells = {column: row[at].strip() for column, at in columns.items() if at < len(row)}
    note = cells.get("note", "")
    if note.startswith("'") and note[1:].lstrip(" ").startswith(FORMULA_MARKS):
        cells["note"] = note[1:]  # our own guard against formulas
    return cells
