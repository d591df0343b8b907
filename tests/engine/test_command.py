"""The real process, as a script or the plugin runs it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plastic_mapper import engine
from plastic_mapper.paths import PACKAGE

COMMAND = Path(sys.executable).with_name("plastic-mapper")


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def long_flight(tmp_path_factory):
    out = tmp_path_factory.mktemp("long") / "flight.bil"
    return engine.simulate(out, columns=600, rows=3000, counts=True)["cube"]


def wait_for_staging(process):
    events = map(json.loads, process.stdout)
    folder = Path(next(event for event in events if event["event"] == "staging")["folder"])
    next(event for event in events if event["event"] == "progress" and event["done"])
    assert folder.is_dir()


def test_simulate_map_stats_and_export(tmp_path):
    cube, survey = tmp_path / "beach.bil", tmp_path / "survey"
    run("simulate", "--out", cube, "--columns=200", "--rows=120", "--items=9")
    lines = run("map", cube, "--out", survey, "--name", "[bold]North[/]", "--json").splitlines()
    *events, result = map(json.loads, lines)
    assert {"device", "progress"} <= {event["event"] for event in events}
    assert not any(isinstance(value, dict | list) for value in result.values())
    assert result["items"] == 9
    assert json.loads(run("stats", survey, "--json")).items() <= result.items()
    table = run("stats", survey)
    assert "[bold]North[/]" in table
    assert "Items per hectare" in table
    assert "Items: 9" in run("export", survey, "--out", tmp_path / "items.shp")


def test_light_commands_do_not_load_torch():
    code = "import sys, plastic_mapper.engine.cli; from plastic_mapper.engine import stats, export;"
    code += "print(*{'torch', 'rasterio', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_engine_leaves_nothing(how, long_flight, tmp_path):
    command = [COMMAND, "map", long_flight, "--out", tmp_path / "survey", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(how, signal.SIG_DFL)
    ) as process:
        wait_for_staging(process)
        process.send_signal(how)
    assert process.returncode != 0
    assert os.listdir(tmp_path) == []


def test_the_next_run_clears_up_after_a_killed_one(long_flight, beaches, tmp_path):
    command = [COMMAND, "map", long_flight, "--out", tmp_path / "survey", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_for_staging(process)
        process.kill()
    assert not (tmp_path / "survey").exists()
    engine.map_cubes(beaches["counts"]["cube"], tmp_path / "survey")
    assert os.listdir(tmp_path) == ["survey"]


def test_the_engine_ends_when_its_parent_dies(long_flight, tmp_path):
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    command = [sys.executable, "-I", PACKAGE / "launch.py", str(parent.pid), "map", "--json"]
    command += [long_flight, "--out", tmp_path / "survey"]
    with parent, subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if b"staging" in line)
        parent.kill()
        assert b'"result"' not in process.stdout.read()
    assert os.listdir(tmp_path) == []
