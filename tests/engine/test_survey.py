import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from painting import PIXEL, UTM, painted, read_layer, spectrum, write_layer
from shapely.affinity import translate
from surveying import PATCHES, SCENE, by_id, edit, map_again

from plastic_mapper import engine
from plastic_mapper.engine.errors import OutputError, SurveyError
from plastic_mapper.engine.networks.card import PAPER_WAVELENGTHS
from plastic_mapper.engine.surveys import writing


def test_areas_are_pixel_counts_times_the_pixel_area(beach, mapped):
    folder, totals = mapped(beach, min_area=0, threshold=0.505)
    with rasterio.open(next(folder.glob("*_probability.tif"))) as dataset:
        percent = dataset.read(1, masked=True)
    pixel_m2 = abs(beach.transform.determinant)
    items = read_layer(folder)
    assert totals["plastic_m2"] == pytest.approx((percent > 50).sum() * pixel_m2, rel=0.002)
    assert totals["assessed_m2"] == pytest.approx(percent.count() * pixel_m2, rel=0.002)
    pixels = (shapely.area(items["outline"]) / pixel_m2).round()
    assert items["area_m2"] == pytest.approx(pixels * pixel_m2, rel=0.002)
    assert shapely.is_valid(items["outline"]).all()


def test_statistics(survey):
    totals = engine.stats(survey)
    assessed = 64 * 96 * PIXEL**2
    assert (totals["name"], totals["date"], totals["items"]) == ("Łeba plaża", "2026-05-31", 4)
    assert totals["plastic_m2"] == pytest.approx(217 * PIXEL**2, rel=0.02)
    assert totals["cover_percent"] == pytest.approx(
        100 * totals["plastic_m2"] / assessed, rel=0.002
    )
    assert totals["items_per_ha"] == pytest.approx(4e4 / assessed, rel=0.002)
    assert totals["plastic_m2_PP"] == pytest.approx(120 * PIXEL**2, rel=0.02)
    assert [totals[f"items_{each}"] for each in ("PE", "PP", "PET", "PS", "PVC")] == [1, 1, 1, 0, 1]
    assert (totals["items_2_5_to_50cm"], totals["items_over_50cm"]) == (3, 1)
    assert by_id(survey)["P0002"]["length_m"] == pytest.approx(np.hypot(20, 6) * PIXEL, rel=0.02)


def test_an_item_of_mixed_polymers_is_unknown_and_needs_a_look(mapped):
    heap = [("PE", np.s_[5:15, 5:15]), ("PET", np.s_[5:15, 15:25]), ("PP", np.s_[40:50, 40:50])]
    folder, totals = mapped(painted(heap))
    items = read_layer(folder)
    assert list(zip(items["polymer"], items["needs_look"], strict=True)) == [
        ("unknown", 1),
        ("PP", 0),
    ]
    assert totals["items_needs_look"] == 1


def test_totals_follow_edits(survey):
    edit(survey, "UPDATE items SET status = 'rejected' WHERE polymer = 'PP'")
    edit(survey, "UPDATE items SET outcome = 'not_plastic' WHERE polymer = 'PET'")
    edit(
        survey,
        "UPDATE items SET status = 'confirmed', geom = ? WHERE polymer = 'PE'",
        SCENE.box(0, 0, 20, 20),
    )
    totals = engine.stats(survey)
    assert (totals["items"], totals["items_confirmed"], totals["items_unreviewed"]) == (2, 1, 1)
    assert totals["plastic_m2_confirmed"] == pytest.approx(1, rel=0.002)


def test_the_folder_is_whole_and_can_be_moved(survey, tmp_path):
    before = engine.stats(survey)
    moved = survey.rename(tmp_path / "moved")
    assert engine.stats(moved) == before | {"survey": str(moved)}
    cubes, record = read_layer(moved, "cubes"), read_layer(moved, "survey")
    rasters = {cubes["probability_file"][0], cubes["picture_file"][0]}
    assert set(os.listdir(moved)) == {"survey.gpkg", "1_cube0_probability.qml", *rasters}
    assert record["format_version"][0] == 1
    assert len(record["model_sha256"][0]) == 64
    assert pyogrio.read_info(moved / "survey.gpkg", "items")["crs"] == UTM
    _, _, in_corner, _ = pyogrio.raw.read(
        moved / "survey.gpkg", "items", bbox=SCENE.box(0, 0, 12, 12).bounds
    )
    assert len(in_corner) == 1


def test_each_item_keeps_its_spectrum_and_that_of_the_ground(survey):
    with closing(sqlite3.connect(survey / "survey.gpkg")) as connection:
        query = "SELECT spectrum, ground_spectrum FROM detections WHERE polymer = 'PP'"
        own, around = (np.frombuffer(blob, "<f4") for blob in connection.execute(query).fetchone())
    bands = np.isin(SCENE.wavelengths, PAPER_WAVELENGTHS)
    assert own == pytest.approx(spectrum("PP")[bands], abs=0.01)
    assert around == pytest.approx(spectrum("sand")[bands], abs=0.01)


def test_the_date_is_the_flights_or_empty(mapped, tmp_path):
    dated = SCENE.envi(tmp_path / "a.bil", acquisition_date="DATE(yyyy-mm-dd): 2022-04-29")
    assert mapped(dated)[1]["date"] == "2022-04-29"
    assert mapped(SCENE)[1]["date"] is None


def test_an_existing_survey_is_not_touched_without_overwrite(survey):
    before = {file: file.read_bytes() for file in survey.iterdir()}
    with pytest.raises(OutputError, match="--overwrite"):
        engine.map_cubes(survey.parent / "cube0.tif", survey)
    assert {file: file.read_bytes() for file in survey.iterdir()} == before


def test_overwrite_never_takes_a_folder_of_other_files(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "a.jpg").write_text("mine")
    with pytest.raises(SurveyError, match="is no survey"):
        map_again(tmp_path / "photos", SCENE)
    assert os.listdir(tmp_path / "photos") == ["a.jpg"]


def test_mapping_again_is_in_place_keeps_ids_and_never_reuses_one(survey):
    inode, uuid = (survey / "survey.gpkg").stat().st_ino, read_layer(survey, "survey")["uuid"]
    totals = map_again(survey, painted([("PS", np.s_[0:6, 80:86]), *PATCHES[:3]]))
    polymers = {id: item["polymer"] for id, item in by_id(survey).items()}
    assert polymers == {"P0001": "PE", "P0002": "PP", "P0003": "PET", "P0005": "PS"}
    assert (totals["name"], totals["date"]) == ("Łeba plaża", "2026-05-31")
    assert (survey / "survey.gpkg").stat().st_ino == inode
    assert read_layer(survey, "survey")["uuid"] == uuid
    assert len(os.listdir(survey)) == 4


@pytest.mark.parametrize("still_there", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        ("status = 'rejected'",),
        ("status = 'confirmed'",),
        ("note = 'under a log'",),
        ("polymer = 'PS'",),
        ("outcome = 'collected'",),
        ("crew = 'north'",),
        ("geom = ?", SCENE.box(30, 20, 36, 26)),
    ],
    ids=lambda change: change[0],
)
def test_mapping_again_keeps_what_people_entered(change, still_there, survey):
    edit(survey, "ALTER TABLE items ADD COLUMN crew TEXT")
    edit(survey, f"UPDATE items SET {change[0]} WHERE item_id = 'P0002'", *change[1:])
    before = by_id(survey)["P0002"]
    map_again(survey, SCENE if still_there else painted([]), threshold=0.4)
    after = by_id(survey)
    assert len(after) == (4 if still_there else 1)
    for key in "status", "note", "polymer", "outcome", "crew", "outline":
        assert after["P0002"][key] == before[key]


def test_a_deleted_item_does_not_come_back(survey):
    edit(survey, "DELETE FROM items WHERE item_id = 'P0002'")
    for _ in range(2):
        map_again(survey, SCENE)
    assert sorted(by_id(survey)) == ["P0001", "P0003", "P0004"]


def test_a_heap_that_grows_around_a_reviewed_item_is_not_lost(survey):
    edit(survey, "UPDATE items SET status = 'confirmed' WHERE item_id = 'P0001'")
    totals = map_again(survey, painted([("PE", np.s_[2:12, 2:22])]))
    assert totals["plastic_m2"] == pytest.approx(200 * PIXEL**2, rel=0.03)


def test_drawn_and_copied_items_get_new_ids_and_survive(survey):
    edit(survey, "INSERT INTO items (geom) VALUES (?)", SCENE.box(80, 2, 84, 6))
    edit(
        survey,
        "INSERT INTO items (geom, item_id, origin) VALUES (?, 'P0001', 'model')",
        SCENE.box(80, 12, 84, 16),
    )
    map_again(survey, SCENE)
    items = by_id(survey)
    assert sorted(items) == [f"P000{number}" for number in range(1, 7)]
    assert items["P0005"]["origin"] == "drawn"
    assert items["P0005"]["area_m2"] == pytest.approx(16 * PIXEL**2, rel=0.002)


def test_a_failure_while_mapping_again_changes_nothing(survey, monkeypatch):
    def fail(*arguments):
        raise sqlite3.OperationalError("disk I/O error")

    before = engine.stats(survey), sorted(os.listdir(survey))
    monkeypatch.setattr(writing.geopackage, "set_extent", fail)
    with pytest.raises(SurveyError):
        map_again(survey, painted([]))
    assert (engine.stats(survey), sorted(os.listdir(survey))) == before


def test_a_newer_or_damaged_survey_is_refused(survey, tmp_path):
    copy = shutil.copytree(survey, tmp_path / "copy")
    edit(survey, "UPDATE survey SET format_version = 99")
    with pytest.raises(SurveyError, match="newer"):
        engine.stats(survey)
    (copy / "survey.gpkg").write_text("not a database" * 99)
    with pytest.raises(SurveyError, match="damaged"):
        engine.stats(copy)


def test_a_survey_left_in_wal_mode_opens_on_a_read_only_share(survey, tmp_path):
    with closing(sqlite3.connect(survey / "survey.gpkg")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    share = shutil.move(survey, tmp_path / "100% Łeba?")
    # Root is bound by a folder's mode only without this capability.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_a_user and subprocess.run([*as_a_user, "true"]).returncode:
        pytest.skip("root cannot give up its rights here")
    command = [sys.executable, "-c", "from plastic_mapper.engine.cli import main; main()"]
    share.chmod(0o555)
    run = subprocess.run([*as_a_user, *command, "stats", share, "--json"], capture_output=True)
    share.chmod(0o755)
    assert json.loads(run.stdout)["items"] == 4


def test_refreshing_stores_the_size_of_a_drawn_item(survey):
    edit(survey, "INSERT INTO items (geom) VALUES (?)", SCENE.box(60, 5, 80, 15))
    before = read_layer(survey)["area_m2"]
    engine.stats(survey, refresh=True)
    after = read_layer(survey)["area_m2"]
    assert np.isnan(before[4])
    assert after == pytest.approx([*before[:4], 200 * PIXEL**2], rel=0.002)


def test_a_shift_moves_everything_and_outlasts_mapping_again(survey):
    edit(survey, "UPDATE items SET status = 'confirmed' WHERE item_id = 'P0002'")
    before, totals = by_id(survey), engine.stats(survey)
    engine.shift(survey, 1, 0)
    assert engine.shift(survey, 2, -4)["moved_m"] == pytest.approx(20**0.5, rel=0.001)
    for again in False, True:
        if again:
            map_again(survey, SCENE)
        after = by_id(survey)
        assert list(after) == list(before)
        for id, item in before.items():
            assert after[id]["outline"].hausdorff_distance(translate(item["outline"], 3, -4)) < 1e-6
        whole = translate(SCENE.box(0, 0, 96, 64), 3, -4).bounds
        assert read_layer(survey, "assessed")["outline"][0].bounds == pytest.approx(whole, abs=1e-6)
        rasters = list(survey.glob("*.tif"))
        assert len(rasters) == 2
        for raster in rasters:
            with rasterio.open(raster) as dataset:
                assert tuple(dataset.bounds) == pytest.approx(whole, abs=1e-6)
        assert engine.stats(survey)["plastic_m2"] == pytest.approx(totals["plastic_m2"])
    # Shifting is no edit: an item that nobody has touched goes when it is no longer found.
    assert map_again(survey, painted(PATCHES[:3]))["items"] == 3


@pytest.mark.parametrize("dx", [500, float("nan")])
def test_a_wild_shift_is_refused(dx, survey):
    before = (survey / "survey.gpkg").read_bytes()
    with pytest.raises(engine.InputError, match="over 100 m"):
        engine.shift(survey, dx, 0)
    assert (survey / "survey.gpkg").read_bytes() == before


def test_a_survey_keeps_its_exclusions_for_the_next_mapping(mapped, tmp_path):
    boats = write_layer(tmp_path / "boats.gpkg", [SCENE.box(0, 0, 20, 15)])
    survey, totals = mapped(SCENE, exclude=boats)
    again = map_again(survey, SCENE, exclude=f"{survey}/survey.gpkg|layername=exclude")
    assert (again["items"], again["assessed_m2"]) == (3, totals["assessed_m2"])
