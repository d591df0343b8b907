"""Storing detected items among those already on file, and keeping all that people entered."""

import sqlite3

import numpy as np
import shapely

from plastic_mapper.engine.arrays import Array, Floats
from plastic_mapper.engine.georeferencing import polygonal
from plastic_mapper.engine.networks.card import Card
from plastic_mapper.engine.surveys import geopackage
from plastic_mapper.engine.surveys.detections import Detections
from plastic_mapper.engine.surveys.survey import Features, Survey
from plastic_mapper.terms import UNKNOWN

_MODEL_COLUMNS = {"fid", "geom", "item_id", "polymer", "area_m2", "length_m", "confidence"}
_MODEL_COLUMNS |= {"needs_look", "rejected_before"}
_SURE = 0.95
_ROWS_AT_ONCE = 10_000
_UNTOUCHED = {"origin": "model", "status": "unreviewed"}
# Two outlines are the same item if they share this much of the smaller one.
_MIN_OVERLAP = 0.3
# A detection over an item that a person touched is another item only if this much of it is new.
_MIN_NEW_SHARE = 0.7


def store_items(survey: Survey, found: Detections, card: Card) -> None:
    """An item found again keeps its id. One that a person touched stays just as it is."""
    connection = survey.connection
    old = survey.select("SELECT * FROM items ORDER BY fid")
    old_outlines, old_fids, old_ids = old.outlines(), old["fid"], old["item_id"]
    detected = survey.select("SELECT item_id, polymer, outline FROM detections")
    # A crew may come back with news of any item in its pack.
    issued = set(survey.select("SELECT item_id FROM pack_items")["item_id"])
    touched = _touched(old, detected) | np.array([each in issued for each in old_ids], dtype=bool)
    survey.refresh_sizes()
    # Whoever trimmed or deleted an item has ruled on all that was detected of it.
    replaceable = set(old_ids[~touched])
    overruled = [row["outline"] for row in detected.rows if row["item_id"] not in replaceable]
    found = _beside(found, np.r_[old_outlines[touched], shapely.from_wkb(overruled)])

    old_fids_free, old_ids_free = old_fids[~touched], old_ids[~touched]
    heirs = _heirs(found.outlines, old_outlines[~touched])
    is_new = heirs < 0
    fids, ids = np.full(len(found), None), np.full(len(found), None)
    fids[~is_new], ids[~is_new] = old_fids_free[heirs[~is_new]], old_ids_free[heirs[~is_new]]
    ids[is_new] = _take_ids(survey, int(is_new.sum()))

    connection.executemany("DELETE FROM items WHERE fid = ?", zip(old_fids_free))
    connection.executemany("DELETE FROM detections WHERE item_id = ?", zip(old_ids_free))
    sizes = survey.ruler.sizes(found.outlines)
    for start in range(0, len(found), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(found)))
        _insert(connection, found[rows], sizes[:, rows], fids[rows], ids[rows], card)
    flag_rejected_before(survey, old_ids[~touched & old["rejected_before"].astype(bool)])


def flag_rejected_before(survey: Survey, ids: Array) -> None:
    survey.connection.executemany(
        "UPDATE items SET rejected_before = 1, needs_look = 1 WHERE item_id = ?", zip(ids)
    )


def item_id(number: int) -> str:
    return f"P{number:04d}"


def _insert(
    connection: sqlite3.Connection,
    found: Detections,
    sizes: Floats,
    fids: Array,
    ids: Array,
    card: Card,
) -> None:
    blobs = geopackage.encode(connection, "items", found.outlines)
    polymers, confidences = found.polymer_names(card.classes), found.confidences(card.confidence)
    needs_look = (confidences < _SURE) | (polymers == UNKNOWN)
    # sqlite3 takes Python's own values several times faster than numpy's.
    names, *others = (each.tolist() for each in (polymers, *sizes, confidences, needs_look))
    connection.executemany(
        "INSERT INTO items (fid, item_id, geom, polymer, area_m2, length_m, confidence, needs_look,"
        " origin) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'model')",
        zip(fids, ids, blobs, names, *others, strict=True),
    )
    connection.executemany(
        "INSERT INTO detections (item_id, polymer, outline, spectrum, ground_spectrum)"
        " VALUES (?, ?, ?, ?, ?)",
        zip(
            ids,
            names,
            map(geopackage.wkb_of, blobs),
            *map(_packed, found.mean_spectra()),
            strict=True,
        ),
    )


def _touched(items: Features, detections: Features) -> Array:
    """Any decision, note, correction, new outline, or value in a column of the user's own."""
    as_detected = {(row["item_id"], row["polymer"], row["outline"]) for row in detections.rows}

    def is_touched(row: sqlite3.Row, outline: bytes | None) -> bool:
        own = set(row.keys()) - _MODEL_COLUMNS
        entered = {key: row[key] for key in own if row[key] not in (None, "")}
        return entered != _UNTOUCHED or (row["item_id"], row["polymer"], outline) not in as_detected

    outlines = shapely.to_wkb(geopackage.decode([row["geom"] for row in items.rows]))
    return np.array(list(map(is_touched, items.rows, outlines)), dtype=bool)


def _beside(found: Detections, ruled_on: Array) -> Detections:
    """What is new in the detections, beside the ground that a person has ruled on."""
    if not len(ruled_on):
        return found
    outlines = found.outlines.copy()
    for new, old in shapely.STRtree(ruled_on).query(outlines, "intersects").T:
        outlines[new] = outlines[new] - ruled_on[old]
    is_new = shapely.area(outlines) >= _MIN_NEW_SHARE * shapely.area(found.outlines)
    return found.with_outlines(polygonal(outlines))[is_new]


def _heirs(new: Array, old: Array) -> Array:
    """For each new outline, the old one whose id it takes, or -1."""
    news, olds = shapely.STRtree(old).query(new, "intersects")
    shared = shapely.area(shapely.intersection(new[news], old[olds]))
    smaller = np.minimum(shapely.area(new[news]), shapely.area(old[olds]))
    heirs, taken = np.full(len(new), -1), set()
    for pair in np.argsort(-shared, kind="stable"):
        is_free = heirs[news[pair]] < 0 and olds[pair] not in taken
        if is_free and shared[pair] >= _MIN_OVERLAP * smaller[pair]:
            heirs[news[pair]] = olds[pair]
            taken.add(olds[pair])
    return heirs


def _take_ids(survey: Survey, count: int) -> list[str]:
    last = survey.record["last_item"]
    survey.connection.execute("UPDATE survey SET last_item = ?", [last + count])
    return [item_id(number) for number in range(last + 1, last + count + 1)]


def _packed(spectra: Floats) -> list[bytes | None]:
    rows = zip(spectra.astype("<f4"), np.isnan(spectra[:, 0]).tolist(), strict=True)
    return [None if is_unknown else row.tobytes() for row, is_unknown in rows]
