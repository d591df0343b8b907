"""GeoPackage layers through sqlite3, because only that can change several in one transaction."""

import os
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array

_HEADER = struct.Struct("<2sBBi4d")
_ENVELOPE = struct.Struct("<8x4d")
_LITTLE_ENDIAN_WITH_ENVELOPE = 0b11
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)
_EMPTY = 0b10000
_LOCK_WAIT_S = 15
_WAL_MODE = b"\x02\x02"


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """A consistent view of the file. With `write`, all changes are kept, or none."""
    is_frozen = not write and _is_frozen(path)
    name = f"file:{quote(str(path))}?immutable=1" if is_frozen else path
    with closing(
        sqlite3.connect(name, _LOCK_WAIT_S, isolation_level=None, uri=is_frozen)
    ) as connection:
        connection.row_factory = sqlite3.Row
        # Else each new item, with its triggers, is first written to a journal file of its own.
        connection.execute("PRAGMA temp_store = MEMORY")
        # The triggers of the spatial index call these.
        connection.create_function("ST_IsEmpty", 1, lambda blob: blob and bool(blob[3] & _EMPTY))
        for position, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
            connection.create_function(name, 1, lambda blob, at=position: _envelope(blob)[at])
        with connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection


def _is_frozen(path: Path) -> bool:
    """Left in WAL mode, as by a crash of QGIS, in a folder where no such log can be started."""
    if os.access(path.parent, os.W_OK) or path.with_name(f"{path.name}-wal").exists():
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] == _WAL_MODE


def decode(blobs: Sequence[bytes | None]) -> Array:
    return shapely.from_wkb(np.array([blob and wkb_of(blob) for blob in blobs], dtype=object))


def wkb_of(blob: bytes) -> bytes:
    return blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 0b111] :]


def encode(connection: sqlite3.Connection, layer: str, geometries: Array) -> list[bytes]:
    query = "SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
    (srs_id,) = connection.execute(query, [layer]).fetchone()
    envelopes = shapely.bounds(geometries)[:, [0, 2, 1, 3]].tolist()
    return [
        _HEADER.pack(b"GP", 0, _LITTLE_ENDIAN_WITH_ENVELOPE, srs_id, *envelope) + wkb
        for envelope, wkb in zip(envelopes, shapely.to_wkb(geometries), strict=True)
    ]


def set_extent(connection: sqlite3.Connection, geometries: Array) -> None:
    """Gives every layer the extent of these geometries, which is what QGIS zooms to."""
    connection.execute(
        "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?,"
        " last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') WHERE data_type = 'features'",
        shapely.total_bounds(geometries).tolist(),
    )


def _envelope(blob: bytes) -> tuple[float, ...]:
    if blob[3] == _LITTLE_ENDIAN_WITH_ENVELOPE:
        return _ENVELOPE.unpack_from(blob)
    left, bottom, right, top = decode([blob])[0].bounds
    return left, right, bottom, top
