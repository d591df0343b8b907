"""Storing detected items among those already on file, and keeping all that people entered."""

import hashlib
import sqlite3
from collections.abc import Sequence

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.engine.surveys.detections import Detections
from plastic_mapper.engine.surveys.survey import Features, Survey

_MODEL_COLUMNS = {"fid", "geom", "item_id", "polymer", "area_m2", "length_m", "confidence"}
_UNTOUCHED = {"origin": "model", "status": "unreviewed"}
# Two outlines are the same item if they share this much of the smaller one.
_MIN_OVERLAP = 0.3


def store_items(survey: Survey, found: Detections, classes: Sequence[str]) -> None:
    """An item found again keeps its id. One that a person touched stays just as it is."""
    connection, ruler = survey.connection, survey.ruler
    old = survey.select("SELECT * FROM items ORDER BY fid")
    old_outlines, old_fids, old_ids = old.outlines(), old["fid"], old["item_id"]
    touched = _touched(survey, old)
    found = _beside(found, old_outlines[touched])

    heirs = _heirs(found.outlines, np.where(touched, None, old_outlines))
    is_new = heirs < 0
    fids, ids = np.full(len(found), None), np.full(len(found), None)
    fids[~is_new], ids[~is_new] = old_fids[heirs[~is_new]], old_ids[heirs[~is_new]]
    ids[is_new] = _take_ids(survey, int(is_new.sum()))

    connection.executemany("DELETE FROM items WHERE fid = ?", zip(old_fids[~touched]))
    connection.execute("DELETE FROM detections WHERE item_id NOT IN (SELECT item_id FROM items)")
    connection.executemany(
        "UPDATE items SET area_m2 = ?, length_m = ? WHERE fid = ?",
        zip(
            ruler.areas(old_outlines[touched]),
            ruler.lengths(old_outlines[touched]),
            old_fids[touched],
            strict=True,
        ),
    )
    blobs = geopackage.encode(connection, "items", found.outlines)
    polymers = found.polymer_names(classes).tolist()
    measures = ruler.areas(found.outlines), ruler.lengths(found.outlines)
    connection.executemany(
        "INSERT INTO items (fid, item_id, geom, polymer, area_m2, length_m, confidence, origin)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, 'model')",
        zip(fids, ids, blobs, polymers, *measures, found.confidences().round(3), strict=True),
    )
    connection.executemany(
        "INSERT INTO detections (item_id, polymer, outline_sha1, spectrum, ground_spectrum)"
        " VALUES (?, ?, ?, ?, ?)",
        zip(ids, polymers, _fingerprints(blobs), *map(_packed, found.mean_spectra()), strict=True),
    )


def _touched(survey: Survey, items: Features) -> Array:
    """Any decision, note, correction, new outline, or value in a column of the user's own."""
    rows = survey.select("SELECT item_id, polymer, outline_sha1 FROM detections").rows
    as_detected = {tuple(row) for row in rows}

    def is_touched(row: sqlite3.Row, fingerprint: str) -> bool:
        entered = {key: row[key] for key in set(row.keys()) - _MODEL_COLUMNS}
        return {key: value for key, value in entered.items() if value not in (None, "")} != (
            _UNTOUCHED
        ) or (row["item_id"], row["polymer"], fingerprint) not in as_detected

    fingerprints = _fingerprints([row["geom"] for row in items.rows])
    return np.array(list(map(is_touched, items.rows, fingerprints)), dtype=bool)


def _beside(found: Detections, kept: Array) -> Detections:
    """The detections that are not the `kept` items over again, less any ground that those hold."""
    new, old, shared = _overlaps(found.outlines, kept)
    covered = np.bincount(new, shared, minlength=len(found)) / shapely.area(found.outlines)
    outlines = found.outlines.copy()
    for index, other in zip(new, old, strict=True):
        outlines[index] = outlines[index] - kept[other]
    is_same = np.zeros(len(found), dtype=bool)
    # A person who trimmed an outline has ruled on the rest of that detection too.
    is_same[new[shared >= 0.8 * shapely.area(kept[old])]] = True
    keep = ~(is_same & (covered >= 0.1)) & (covered < 0.5)
    return found.with_outlines(polygonal(outlines))[keep]


def _heirs(new: Array, old: Array) -> Array:
    """For each new outline, the old one whose id it takes, or -1."""
    news, olds, shared = _overlaps(new, old)
    smaller = np.minimum(shapely.area(new[news]), shapely.area(old[olds]))
    heirs, taken = np.full(len(new), -1), set()
    for pair in np.argsort(-shared, kind="stable"):
        is_free = heirs[news[pair]] < 0 and olds[pair] not in taken
        if is_free and shared[pair] >= _MIN_OVERLAP * smaller[pair]:
            heirs[news[pair]] = olds[pair]
            taken.add(olds[pair])
    return heirs


def _overlaps(these: Array, those: Array) -> tuple[Array, Array, Floats]:
    first, second = shapely.STRtree(those).query(these, "intersects")
    return first, second, shapely.area(shapely.intersection(these[first], those[second]))


def _take_ids(survey: Survey, count: int) -> list[str]:
    last = survey.record["last_item"]
    survey.connection.execute("UPDATE survey SET last_item = ?", [last + count])
    return [f"P{number:04d}" for number in range(last + 1, last + count + 1)]


def _fingerprints(blobs: Sequence[bytes | None]) -> list[str]:
    """Of the geometry alone, as another program may write another header for it."""
    outlines = shapely.to_wkb(geopackage.decode(blobs))
    return [hashlib.sha1(wkb or b"", usedforsecurity=False).hexdigest() for wkb in outlines]


def _packed(spectra: Floats) -> list[bytes | None]:
    known = np.isfinite(spectra).all(axis=1)
    return [
        row.tobytes() if ok else None for row, ok in zip(spectra.astype("<f4"), known, strict=True)
    ]
