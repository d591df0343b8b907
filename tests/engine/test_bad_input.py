"""Bad input exits 2 with one message that names file, cause and remedy, and leaves nothing."""

import json
import os
import resource
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from painting import listed, painted

from plastic_mapper.engine.cli.commands import commands

SCENE = painted([("PE", np.s_[5:10, 5:10])])


def cut(path):
    os.truncate(path, int(path.stat().st_size * 0.6))
    return path


def without(path, suffix):
    path.with_suffix(suffix).unlink()
    return path.with_suffix(".bil" if suffix == ".hdr" else ".hdr")


def text(path):
    path.write_text("This is a letter.")
    return path


def cut_picture(folder):
    SCENE.but(values=(SCENE.values * 400).astype("uint8")).pictures(folder)
    cut(next(folder.glob("*_1210.jpg")))
    return folder


def blind(path):
    values = SCENE.values.copy()
    values[26:36] = 0
    return SCENE.but(values=values).envi(path)


CASES = {
    "no such file": lambda path: path,
    "cut short: it has": lambda path: cut(SCENE.envi(path)),
    "file is cut short": lambda path: cut(SCENE.envi(path.with_suffix(".v2"))),
    "damaged or cut short": lambda path: cut(SCENE.geotiff(path.with_suffix(".tif"))),
    "is damaged": lambda path: cut_picture(path.with_suffix("")),
    "header is missing": lambda path: without(SCENE.envi(path), ".hdr"),
    "no data file": lambda path: without(SCENE.envi(path), ".bil"),
    "header does not fit": lambda path: SCENE.envi(path, samples=60),
    'no valid "lines"': lambda path: SCENE.envi(path, lines=-4),
    "not a raster": lambda path: text(path.with_suffix(".docx")),
    "ZIP is damaged": lambda path: text(path.with_suffix(".zip")),
    "picture, with 3 bands": lambda path: SCENE.bands([1, 2, 3]).geotiff(path.with_suffix(".tif")),
    "covers 400 to 1000 nm": lambda path: SCENE.envi(
        path, wavelength=listed(np.linspace(400, 1000, 81))
    ),
    "which wavelengths": lambda path: SCENE.envi(path, wavelength=None),
    "80 wavelengths for its 81": lambda path: SCENE.envi(
        path, wavelength=listed(SCENE.wavelengths[1:])
    ),
    "lacks bands between 1160": blind,
    "no valid pixel": lambda path: SCENE.but(values=SCENE.values * 0).envi(path),
    "limits are": lambda path: SCENE.envi(path, samples=10**9, lines=10**9),
    "no SWIR cube": lambda path: (path.mkdir(), text(path / "a.txt"))[1].parent,
}


@pytest.mark.parametrize("cause", CASES)
def test_a_bad_cube(cause, tmp_path):
    cube = CASES[cause](tmp_path / "flight.bil")
    before = set(tmp_path.iterdir())
    run = CliRunner().invoke(
        commands, ["map", str(cube), "--out", str(tmp_path / "new/survey"), "--json"]
    )
    assert run.exit_code == 2, run.exception
    (message,) = run.stderr.splitlines()
    assert "flight" in message.replace(str(tmp_path), "")
    assert cause in message
    assert message == f"Error: {json.loads(run.stdout.splitlines()[-1])['message']}"
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--threshold=1.5", "between 0 and 1"),
        ("--threshold=nan", "between 0 and 1"),
        ("--min-area=-1", "0 or more"),
        ("--pixel-size=0", "above 0"),
        ("--date=01/02/2024", "year-month-day"),
        ("--area={cube}", "vector layer"),
        ("--model={cube}", "not a Plastic Mapper model"),
        ("--white={cube}.csv", "no such file"),
        ("--out={cube}/survey", "cannot be written"),
    ],
)
def test_a_bad_option(option, cause, tmp_path):
    cube = SCENE.geotiff(tmp_path / "a.tif")
    run = CliRunner().invoke(
        commands, ["map", str(cube), f"--out={tmp_path}/s", option.format(cube=cube)]
    )
    assert run.exit_code == 2, run.exception
    assert cause in run.stderr
    assert os.listdir(tmp_path) == ["a.tif"]


@pytest.mark.parametrize("room", [2_000, 60_000, 150_000])
def test_a_disk_that_fills_up(room, beaches, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [
        sys.executable,
        "-B",
        "-c",
        "from plastic_mapper.engine.cli import main; main()",
        "map",
    ]
    command += [beaches["counts"]["cube"], "--out", tmp_path / "survey"]
    run = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert run.returncode == 2, run.stderr
    assert "survey: it cannot be written" in run.stderr
    assert os.listdir(tmp_path) == []
