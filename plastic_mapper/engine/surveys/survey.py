"""Reading a survey folder."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

import numpy as np

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import Ruler, polygonal
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.terms import POLYMER_LABELS, SURVEY_FILE, UNKNOWN

FORMAT_VERSION = 1

CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
"""A code of these spells no word, and no spreadsheet takes it for a number or a date."""
_CODE_LENGTH = 8

_COUNTED_ITEMS = """
    SELECT * FROM items
    WHERE coalesce(status, '') != 'rejected' AND coalesce(outcome, '') != 'not_plastic'
    ORDER BY fid
"""
_REJECTED_ITEMS = """
    SELECT * FROM items WHERE status = 'rejected' OR outcome = 'not_plastic' ORDER BY fid
"""
_RESHAPED_ITEMS = """
    SELECT items.fid, geom FROM items LEFT JOIN detections USING (item_id)
    WHERE outline IS NOT substr(geom, -length(outline)) OR outline IS NULL OR area_m2 IS NULL
"""


@dataclass(frozen=True)
class Features:
    rows: list[sqlite3.Row]

    def __getitem__(self, column: str) -> Array:
        position = self.rows[0].keys().index(column) if self.rows else 0
        return np.fromiter((row[position] for row in self.rows), object, len(self.rows))

    def polymers(self) -> Array:
        """Whatever else has been typed in is unknown."""
        named = self["polymer"]
        return np.where(np.isin(named, POLYMER_LABELS), named, UNKNOWN)

    def outlines(self) -> Array:
        """Valid, even where an edit has crossed a ring or removed the geometry."""
        return polygonal(geopackage.decode([row["geom"] for row in self.rows]))


@dataclass(frozen=True)
class Survey:
    folder: Path
    connection: sqlite3.Connection

    @property
    def record(self) -> sqlite3.Row:
        """The one row of the `survey` table."""
        record = self.connection.execute("SELECT * FROM survey").fetchone()
        if record is None:
            raise sqlite3.DatabaseError("its survey table is empty")
        return record

    @property
    def ruler(self) -> Ruler:
        return Ruler(self.record["crs"], self.record["metres_per_unit"])

    @property
    def code(self) -> str:
        """A short form of its UUID, which exported files carry."""
        own = UUID(self.record["uuid"]).bytes[-_CODE_LENGTH:]
        return "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in own)

    @property
    def smallest_m2(self) -> float:
        """The smallest item that it could have found anywhere. NaN without a scale."""
        pixels_m = self.select("SELECT pixel_m FROM cubes ORDER BY cube_id")["pixel_m"].astype(
            float
        )
        asked_for = json.loads(self.record["settings"])["min_pixels"] * pixels_m[0] ** 2
        return float(np.maximum(asked_for, pixels_m.max() ** 2))

    def select(self, query: str) -> Features:
        return Features(self.connection.execute(query).fetchall())

    def counted_items(self) -> Features:
        """The items in every total and export: all but the rejected and the not plastic."""
        return self.select(_COUNTED_ITEMS)

    def rejected_items(self) -> Features:
        return self.select(_REJECTED_ITEMS)

    def refresh_sizes(self) -> None:
        """Measures the items whose outlines are not, or no longer, those that were detected."""
        items = self.select(_RESHAPED_ITEMS)
        self.connection.executemany(
            "UPDATE items SET area_m2 = ?1, length_m = ?2"
            " WHERE fid = ?3 AND (area_m2 IS NOT ?1 OR length_m IS NOT ?2)",
            zip(*self.ruler.sizes(items.outlines()), items["fid"], strict=True),
        )


@contextmanager
def open_survey(path: Path, *, write: bool = False) -> Iterator[Survey]:
    """`path` is the folder, or the GeoPackage in it."""
    folder = path.parent if path.name == SURVEY_FILE else path
    if not (folder / SURVEY_FILE).is_file():
        raise SurveyError(
            path, f"this is no survey: it has no {SURVEY_FILE}", "Choose a folder that `map` made"
        )
    try:
        with geopackage.transaction(folder / SURVEY_FILE, write=write) as connection:
            survey = Survey(folder, connection)
            if survey.record["format_version"] > FORMAT_VERSION:
                raise SurveyError(folder, "a newer Plastic Mapper made it", "Update the program")
            yield survey
    except sqlite3.DatabaseError as error:
        raise _explained(folder / SURVEY_FILE, error) from error


def _explained(path: Path, error: sqlite3.DatabaseError) -> SurveyError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return SurveyError(path, "another program is writing to it", "Finish there, and try again")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return SurveyError(
            path, f"it cannot be written ({error})", "Check your rights and the free disk space"
        )
    return SurveyError(
        path, f"it is damaged or is no survey ({error})", "Restore a copy, or map the cube again"
    )
