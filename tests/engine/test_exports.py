import csv
import os
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from painting import UTM, painted, read_layer, write_layer
from surveying import SCENE, Warnings, edit

from plastic_mapper import engine
from plastic_mapper.engine.errors import InputError, OutputError, SurveyError
from plastic_mapper.engine.georeferencing import WGS84, Ruler, reproject

ENDINGS = [".shp", ".shp.zip", ".gpkg", ".geojson", ".gpx", ".kmz", ".csv"]
NOTE = '=Żółć <b>&"; łódź'


def read_back(path):
    """Ids, places in WGS 84, areas and all the text, as GDAL gives them."""
    layer = {".gpx": "waypoints", ".gpkg": "items", ".kmz": "items"}.get(path.suffix)
    columns = {name.lower(): values for name, values in read_layer(path, layer).items()}
    if path.suffix == ".csv":
        places = shapely.points(*(columns[key].astype(float) for key in ("longitude", "latitude")))
    else:
        crs = pyogrio.read_info(path, layer)["crs"]
        places = reproject(shapely.point_on_surface(columns["outline"]), crs, WGS84)
    ids = columns.get("item_id", columns.get("name"))
    areas = columns.get("area_m2", columns.get("ogr_area_m2")).astype(float)
    texts = [text for values in columns.values() for text in values if isinstance(text, str)]
    return list(ids), places, areas, texts


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_reads_back_with_the_same_ids_places_and_totals(ending, survey, tmp_path):
    edit(survey, "UPDATE items SET status = 'rejected' WHERE item_id = 'P0001'")
    edit(survey, "UPDATE items SET note = ? WHERE item_id = 'P0002'", f"{NOTE}\x0b")
    out = tmp_path / "Łeba & co" / f"plaża{ending}"
    result, totals = engine.export(survey, out), engine.stats(survey)
    ids, places, areas, texts = read_back(out)
    assert ids == ["P0002", "P0003", "P0004"]
    assert (result["items"], result["plastic_m2"]) == (totals["items"], totals["plastic_m2"])
    assert areas.sum() == pytest.approx(totals["plastic_m2"], rel=1e-6)
    assert shapely.contains(read_layer(survey)["outline"][1:], reproject(places, WGS84, UTM)).all()
    written = NOTE.replace("&", "&amp;").replace("<b>", "&lt;b&gt;") if ending == ".kmz" else NOTE
    assert any(written in text for text in texts)


@pytest.mark.parametrize("ending", [".shp", ".gpkg", ".geojson", ".kmz"])
def test_outlines_keep_their_area_and_their_holes(ending, mapped, tmp_path):
    survey, totals = mapped(painted([("PE", np.s_[10:40, 10:40]), ("sand", np.s_[20:30, 20:30])]))
    engine.export(survey, out := tmp_path / f"ring{ending}")
    crs = pyogrio.read_info(out, "items" if ending == ".gpkg" else None)["crs"]
    outlines = read_layer(out, "items" if ending == ".gpkg" else None)["outline"]
    assert Ruler(crs).areas(outlines).sum() == pytest.approx(totals["plastic_m2"], rel=1e-3)


@pytest.mark.parametrize("ending", ENDINGS)
def test_clean_ground_exports_an_empty_valid_file(ending, mapped, tmp_path):
    engine.export(mapped(painted([]))[0], out := tmp_path / f"none{ending}")
    first_layer = pyogrio.list_layers(out)[0][0]
    assert pyogrio.read_info(out, first_layer, force_feature_count=True)["features"] == 0


def test_a_shapefile_has_its_parts_whole_names_and_a_chosen_crs(survey, tmp_path):
    edit(survey, "UPDATE items SET note = ?", "ż" * 200)
    warnings = Warnings()
    engine.export(survey, out := tmp_path / "a.shp.zip", crs="EPSG:3857", reporter=warnings)
    with zipfile.ZipFile(out) as archive:
        assert sorted(archive.namelist()) == ["a.cpg", "a.dbf", "a.prj", "a.shp", "a.shx"]
    items = read_layer(out)
    assert pyogrio.read_info(out)["crs"] == "EPSG:3857"
    assert items["area_m2"] == pytest.approx(read_layer(survey)["area_m2"])
    assert {"outcome_on", "confidence", "needs_look"} <= set(items)
    assert (items["note"][0], items["survey"][0]) == ("ż" * 127, "Łeba plaża")
    assert "notes are cut" in warnings.heard[0]


@pytest.mark.parametrize("note", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_a_note_never_becomes_a_formula(note, survey, tmp_path):
    edit(survey, "UPDATE items SET note = ?", note)
    engine.export(survey, out := tmp_path / "a.csv")
    assert out.read_bytes().startswith(b"\xef\xbb\xbfitem_id,")
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert {row["note"] for row in csv.DictReader(file)} == {f"'{note}"}
    assert engine.returns(survey, out)["updated"] == 0


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"status": "Confirmed"}, [3]),
        ({"polymer": "pe, PVC"}, [1, 4]),
        ({"polymer": ["PE", "PP"], "min_length": 0.5}, [2]),
        ({"max_length": 0.5, "min_area": 0.08}, [3, 4]),
        ({"min_confidence": 0.7}, [2, 3, 4]),
        ({"outcome": "none"}, [1, 2, 3]),
        ({"area": SCENE.box(0, 0, 25, 64)}, [1, 3]),
    ],
)
def test_filters(selection, expected, survey, tmp_path):
    edit(survey, "UPDATE items SET status = 'confirmed' WHERE item_id = 'P0003'")
    edit(survey, "UPDATE items SET confidence = 0.6 WHERE item_id = 'P0001'")
    edit(survey, "UPDATE items SET outcome = 'collected' WHERE item_id = 'P0004'")
    if "area" in selection:
        in_degrees = reproject(np.array([selection["area"]]), UTM, WGS84)
        selection = {"area": write_layer(tmp_path / "area.geojson", in_degrees, WGS84)}
    engine.export(survey, tmp_path / "a.csv", **selection)
    assert list(read_layer(tmp_path / "a.csv")["item_id"]) == [f"P000{n}" for n in expected]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.xyz", {}, "names no format"),
        ("a.shp", {"status": "rejected"}, "cannot be chosen"),
        ("a.shp", {"min_confidence": 80}, "out of range"),
        ("a.shp", {"crs": "nowhere"}, "no CRS"),
        ("a.gpx", {"crs": "EPSG:3035"}, "always in WGS 84"),
    ],
)
def test_a_bad_option_leaves_nothing(name, options, cause, survey, tmp_path):
    with pytest.raises(InputError, match=cause):
        engine.export(survey, tmp_path / "out" / name, **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_replaced_unasked(ending, survey, tmp_path):
    (out := tmp_path / f"a{ending}").write_text("mine")
    with pytest.raises(OutputError, match="already exists"):
        engine.export(survey, out)
    assert out.read_text() == "mine"
    engine.export(survey, out, overwrite=True)
    assert len(read_back(out)[0]) == 4


def test_an_area_whose_coordinates_do_not_fit_its_crs_is_explained(survey, tmp_path):
    area = write_layer(tmp_path / "area.gpkg", [SCENE.box(0, 0, 9, 9)], WGS84)
    with pytest.raises(InputError, match="do not fit its CRS"):
        engine.export(survey, tmp_path / "a.csv", area=area)


def test_an_export_never_replaces_a_survey(survey):
    with pytest.raises(OutputError, match="destroy a survey"):
        engine.export(survey, survey / "survey.gpkg", overwrite=True)


def test_without_georeferencing_there_is_nothing_for_a_gps(mapped, tmp_path):
    survey, _ = mapped(SCENE.but(transform=None, crs=None))
    for ending in ".gpx", ".kmz", ".geojson":
        with pytest.raises(SurveyError, match="not georeferenced"):
            engine.export(survey, tmp_path / "out" / f"a{ending}")
    with pytest.raises(SurveyError, match="not georeferenced"):
        engine.pack(survey, tmp_path / "out")
    for ending in ".shp", ".gpkg", ".csv":
        assert engine.export(survey, tmp_path / "out" / f"a{ending}")["items"] == 4
    assert not [name for name in os.listdir(tmp_path / "out") if name.startswith(".")]
