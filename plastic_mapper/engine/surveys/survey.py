"""Reading a survey folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.errors import SurveyError
from plastic_mapper.engine.georeferencing import Ruler, polygonal
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.terms import SURVEY_FILE

FORMAT_VERSION = 1

_COUNTED_ITEMS = """
    SELECT * FROM items
    WHERE coalesce(status, '') != 'rejected' AND coalesce(outcome, '') != 'not_plastic'
    ORDER BY fid
"""


@dataclass(frozen=True)
class Features:
    rows: list[sqlite3.Row]

    def __getitem__(self, column: str) -> Array:
        return np.array([row[column] for row in self.rows], dtype=object)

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

    def select(self, query: str) -> Features:
        return Features(self.connection.execute(query).fetchall())

    def counted_items(self) -> Features:
        """The items in every total and export: all but the rejected and the not plastic."""
        return self.select(_COUNTED_ITEMS)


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
