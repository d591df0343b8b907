import datetime
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveying import SCENE, Warnings, by_id, edit

from plastic_mapper import engine
from plastic_mapper.engine.crews.dates import read_dates
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.surveys import geopackage

ROWS = [
    ["item_id", "outcome", "date", "note"],
    ["P0001", "collected", "2026-06-14", "sieć, mokra"],
    ["P0002", "not_found", "2026-06-14", ""],
    ["P0003", "not_plastic", "2026-06-02", ""],
]
EXPECTED = {
    "P0001": ("collected", "2026-06-14", "sieć, mokra"),
    "P0002": ("not_found", "2026-06-14", None),
    "P0003": ("not_plastic", "2026-06-02", None),
}


@pytest.fixture
def pack(survey, tmp_path):
    """The path of its files, less their endings. All four items are at stop 1."""
    return tmp_path / "pack" / engine.pack(survey, tmp_path / "pack")["pack"]


@pytest.fixture
def take(survey, tmp_path):
    def run(*lines, name="results.csv", **options):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return engine.returns(survey, tmp_path / name, **options)

    return run


def entered(survey):
    with closing(sqlite3.connect(survey / "survey.gpkg")) as connection:
        rows = connection.execute("SELECT item_id, outcome, outcome_date, note FROM items")
        return {id: tuple(entries) for id, *entries in rows if any(entries)}


def test_results_change_what_remains_but_not_what_was_found(survey, pack, take):
    lines = [",".join(f'"{cell}"' for cell in row) for row in ROWS]
    result = take(*lines, name=f"{pack.name}.csv")
    assert entered(survey) == EXPECTED
    assert (result["updated"], result["items"], result["items_remaining"]) == (3, 3, 2)
    assert result["plastic_m2_collected"] == pytest.approx(by_id(survey)["P0001"]["area_m2"])
    before = (survey / "survey.gpkg").read_bytes()
    again = take(*lines, name=f"{pack.name}.csv")
    assert (again["updated"], again["conflicts"]) == (0, 0)
    assert (survey / "survey.gpkg").read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffITEM ID;Outcome;Date;Notes\r\np0001;Collected;14.06.2026;sieć, mokra\r\n;;;\r\n"
        "P2; Not found ;14.6.26;\r\n3;NOT-PLASTIC;2.6.2026;\r\nP0004;;;\r\n",
        "Cleanup, north beach\n\n"
        "Note\tItem\tResult\tDate\nsieć, mokra\tP0001\tcollected\t6/14/2026\n"
        "\n\tP0002\tnot found\t6/14/2026 9:30\n\tP0003\tnot plastic\t6/2/2026\n",
        'sep=,\nid,status,date,comment\nP0001,collected,14 June 2026,"sieć, mokra"\n'
        "P0002,not found,46187\nP0003,not plastic,2026/06/02\n",
    ],
)
def test_a_sheet_as_people_save_it(text, survey, take):
    warnings = Warnings()
    assert take(text, reporter=warnings)["unknown"] == 0
    assert entered(survey) == EXPECTED
    assert "names no pack" in warnings.heard[0]


def test_an_xlsx_with_a_title_and_real_dates(survey, tmp_path):
    def cell(text, row):
        if text.startswith("2026"):
            days = (datetime.date.fromisoformat(text) - datetime.date(1899, 12, 30)).days
            return f'<c r="C{row}" s="1"><v>{days}</v></c>'
        return f'<c t="inlineStr"><is><t>{text}</t></is></c>'

    rows = "".join(
        f'<row r="{number}">{"".join(cell(text, number) for text in row)}</row>'
        for number, row in enumerate([["Results"], [], *ROWS], 1)
    )
    blank, path = tmp_path / "blank.xlsx", tmp_path / "results.xlsx"
    pyogrio.raw.write(blank, None, [np.array([1])], ["a"])
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            is_sheet = name.endswith("sheet1.xml")
            sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            target.writestr(name, sheet if is_sheet else source.read(name))
    engine.returns(survey, path)
    assert entered(survey) == EXPECTED


def test_an_edited_shapefile(survey, pack, tmp_path):
    meta, _, outlines, columns = pyogrio.raw.read(f"{pack}_items.shp.zip")
    fields = dict(zip(meta["fields"], columns, strict=True))
    for id, entries in EXPECTED.items():
        for name, value in zip(("outcome", "outcome_on", "note"), entries, strict=True):
            fields[name][fields["item_id"] == id] = value
    options = {"geometry_type": "Polygon", "crs": meta["crs"], "encoding": "UTF-8"}
    pyogrio.raw.write(
        tmp_path / "back.shp", outlines, list(fields.values()), list(fields), **options
    )
    engine.returns(survey, tmp_path / "back.shp")
    assert entered(survey) == EXPECTED


def test_a_geopackage_with_a_whole_stop_done_but_for_one_item(survey, pack):
    file = pack.with_suffix(".gpkg")
    with geopackage.transaction(file, write=True) as connection:
        connection.execute("UPDATE stops SET outcome = 'collected', outcome_date = '2026-06-14'")
        connection.execute(
            "UPDATE items SET outcome = 'inaccessible', status = 'confirmed'"
            " WHERE item_id = 'P0002'"
        )
    result = engine.returns(survey, file, date="2026-06-15")
    assert (result["collected"], result["conflicts"], result["items_confirmed"]) == (3, 0, 1)
    assert entered(survey)["P0002"] == ("inaccessible", "2026-06-15", None)
    assert entered(survey)["P0004"] == ("collected", "2026-06-14", None)


def test_results_land_on_the_pack_that_was_issued(survey, take, tmp_path):
    first, second = (engine.pack(survey, tmp_path / p, polymer=p)["pack"] for p in ("PE", "PP"))
    with pytest.raises(InputError, match=f"names stops but no pack.*{first}, {second}"):
        take("stop,outcome", "1,collected")
    result = take(
        f"Pack {second}", "stop,item,outcome", "1,,collected", "7,,collected", ",P1,collected"
    )
    assert list(entered(survey)) == ["P0002"]
    assert result["unknown_list"] == "stop 7 (row 4)\nP1 (row 5)"


def test_conflicts_are_listed_and_change_nothing_unless_asked(survey, take):
    edit(survey, "UPDATE items SET outcome = 'collected' WHERE item_id = 'P0001'")
    lines = "item,outcome", "P1,not found", "P2,collected", "P2,not found", "P3,collected"
    result = take(*lines)
    assert result["conflict_list"].splitlines() == [
        "P0001: not_found (row 2), but on file collected",
        "P0002: the file says both collected (row 3) and not_found (row 4)",
    ]
    assert {id: each[0] for id, each in entered(survey).items()} == dict.fromkeys(
        ["P0001", "P0003"], "collected"
    )
    assert take(*lines, overwrite=True)["conflicts"] == 1
    assert entered(survey)["P0001"][0] == "not_found"


def test_a_second_crew_may_do_better_and_the_first_file_does_not_undo_that(
    survey, pack, take, tmp_path
):
    first = "pack,item,outcome", f"{pack.name},P1,inaccessible"
    take(*first)
    second = engine.pack(survey, tmp_path / "second")["pack"]
    assert take("pack,item,outcome", f"{second},P1,collected")["conflicts"] == 0
    assert take(*first)["conflicts"] == 1
    assert entered(survey)["P0001"][0] == "collected"


def test_the_officers_note_is_kept_beside_the_crews(survey, take):
    edit(survey, "UPDATE items SET note = 'by the groyne' WHERE item_id = 'P0001'")
    for _ in range(2):
        take("item,outcome,note", "P1,,too heavy")
    assert entered(survey)["P0001"] == (None, None, "by the groyne\ntoo heavy")


def test_files_of_another_survey_are_refused(survey, pack, mapped, tmp_path):
    other, _ = mapped(SCENE)
    engine.export(survey, tmp_path / "items.csv")
    for file in tmp_path / "items.csv", Path(f"{pack}_results.csv"), pack.with_suffix(".gpkg"):
        with pytest.raises(InputError, match="from another survey"):
            engine.returns(other, file)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"item,outcome\nP1,collected\nP2,maybe", 'row 3: "maybe" is no outcome'),
        ("a.csv", b"item,outcome,date\nP1,collected,01/02/2026", "2026-01-02 or 2026-02-01"),
        ("a.csv", b"item,outcome,date\nP1,collected,June", '"June" is no date'),
        ("a.csv", "item,outcome,note\nP1,collected,più".encode("cp1252"), "CSV UTF-8"),
        ("a.csv", b"P1,collected", "no rows under the headings"),
        ("a.xlsx", b"PK cut short", "damaged"),
        ("a.pdf", b"%PDF", "names no format"),
    ],
)
def test_a_bad_file_changes_nothing(name, content, cause, survey, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        engine.returns(survey, tmp_path / name)
    assert entered(survey) == {}


def test_an_engine_that_is_killed_half_way_changes_nothing(survey, tmp_path):
    edit(survey, "UPDATE items SET note = 'mine' WHERE item_id = 'P0001'")
    (tmp_path / "a.csv").write_text("item,outcome\nP1,collected\nP2,collected\nP3,collected")
    code = f"""
import os, sys
from plastic_mapper.engine.crews import returns
def take_note(item, note, seen=[]):
    seen.append(note)
    if len(seen) == 3:
        os.kill(os.getpid(), {signal.SIGKILL})
returns._Item.take_note = take_note
returns.returns(*sys.argv[1:])
"""
    killed = subprocess.run([sys.executable, "-c", code, survey, tmp_path / "a.csv"])
    assert killed.returncode == -signal.SIGKILL
    assert engine.stats(survey)["items_collected"] == 0
    assert entered(survey) == {"P0001": (None, None, "mine")}
    assert engine.returns(survey, tmp_path / "a.csv")["updated"] == 3
    assert not [name for name in os.listdir(survey) if name.endswith(("-journal", "-wal"))]


@given(
    st.lists(st.dates(datetime.date(2000, 1, 1), datetime.date(2068, 12, 31)), max_size=4),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d %H:%M:%S", "%Y%m%d", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y"]
        + ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y"] * 2
    ),
)
def test_a_date_is_read_rightly_or_called_ambiguous(days, spelling):
    texts = {day.strftime(spelling): day.isoformat() for day in days}
    try:
        assert read_dates(Path(), dict.fromkeys(texts, "row")) == texts
    except InputError as error:
        assert "could be" in str(error)
        assert spelling[2] in "/-" and all(day.day <= 12 for day in days)
