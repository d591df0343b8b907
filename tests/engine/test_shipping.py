"""What leaves the checkout: the ZIP, the wheel, translations, and files of earlier releases."""

import json
import re
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path
from string import Formatter
from zipfile import ZipFile

import pytest
from surveying import SCENE, by_id, map_again

from plastic_mapper import engine
from plastic_mapper.engine.cli.commands import commands
from plastic_mapper.engine.diagnosis import why_the_cpu
from plastic_mapper.paths import PACKAGE, catalogue, version
from plastic_mapper.terms import LANGUAGES
from scripts import package, strings

RELEASED = Path(__file__).parent.parent / "released"


def test_the_zip_meets_the_plugin_repositorys_rules(tmp_path):
    path = package.package(tmp_path)
    with ZipFile(path) as archive:
        names, metadata = archive.namelist(), ConfigParser()
        metadata.read_string(archive.read("plastic_mapper/metadata.txt").decode())
    assert path.stat().st_size < 25e6 and {name.split("/")[0] for name in names} == {
        "plastic_mapper"
    }
    inside = {name.removeprefix("plastic_mapper/") for name in names}
    needed = "__init__.py", "LICENSE", "requirements.txt", "models/plastic-swir60.safetensors"
    assert {*needed, metadata["general"]["icon"], "i18n/it.json"} <= inside
    assert not [name for name in names if re.search(r"\.(pyc|so|dll|exe|whl)$|/\.", name)]


def test_the_wheel_maps_a_cube_outside_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, PACKAGE.parent], check=True, capture_output=True)

    def run(*arguments):
        command = [sys.executable, tmp_path / "bin/plastic-mapper", *arguments, "--json"]
        output = subprocess.check_output(command, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
        return json.loads(output.splitlines()[-1])

    doctor = run("doctor")
    assert Path(doctor["model"]).is_relative_to(tmp_path) and doctor["version"] == version()
    assert run("map", SCENE.geotiff(tmp_path / "cube.tif"), "--out", "survey")["items"] == 4
    assert run("report", "survey", "--out", "report.html")["items"] == 4


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_translation_is_missing_left_over_or_broken(language):
    def fields(text):
        return sorted(name for _, name, _, _ in Formatter().parse(text) if name is not None)

    known = catalogue(language)
    assert {part: sorted(known[part]) for part in ("plugin", "engine")} == strings.english()
    assert [text for text, own in known["plugin"].items() if fields(own) != fields(text)] == []
    assert all(own.format(*fields(text)) for text, own in known["engine"].items())


def test_a_crew_may_answer_in_its_own_language(survey, tmp_path):
    text = "item_id;outcome\nP0001;Raccolto\nP0002;niet gevonden\nP0003;No plástico\n"
    (tmp_path / "crew.csv").write_text(text, encoding="utf-8")
    engine.returns(survey, tmp_path / "crew.csv")
    outcomes = [item["outcome"] for item in by_id(survey).values()]
    assert outcomes == ["collected", "not_found", "not_plastic", None]


def test_every_command_is_documented_and_is_an_algorithm():
    manual, algorithms = (
        (PACKAGE.parent / "docs" / page).read_text(encoding="utf-8")
        for page in ("commands.md", "qgis.md")
    )
    assert [name for name in commands.commands if f"| `{name}" not in manual] == []
    assert [name for name in commands.commands if f"`plasticmapper:{name}`" not in algorithms] == []


def test_the_doctor_says_why_an_nvidia_card_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert why_the_cpu(has_cuda=True) == "no GPU was found"
    (tmp_path / "nvidia-smi").touch(0o755)
    assert "small CPU build" in why_the_cpu(has_cuda=False)
    assert "driver is too old" in why_the_cpu(has_cuda=True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "hides" in why_the_cpu(has_cuda=True)


def test_a_survey_of_format_1_opens_whole(tmp_path):
    survey = shutil.copytree(RELEASED / "survey-1", tmp_path / "survey")
    totals, items = engine.stats(survey), by_id(survey)
    counts = [totals[f"items{group}"] for group in ("", "_confirmed", "_collected")]
    assert (totals["site"], totals["date"], counts) == ("Łeba", "2026-05-31", [4, 2, 1])
    assert [items["P0002"]["status"], items["P0003"]["note"], items["P0005"]["origin"]] == [
        "rejected",
        "Under the dune's edge",
        "drawn",
    ]
    assert engine.export(survey, tmp_path / "items.gpkg")["plastic_m2"] == totals["plastic_m2"]
    assert engine.compare(survey, survey, tmp_path / "change")["persisting"] == 4
    assert engine.returns(survey, RELEASED / "survey-1-results.csv")["items_not_found"] == 1
    map_again(survey, SCENE)
    assert by_id(survey).keys() == items.keys()


@pytest.mark.parametrize("name", ["model-1-stemmed", "model-1-classifier"])
def test_a_model_of_format_1_maps(name, mapped):
    items = by_id(mapped(SCENE, model=RELEASED / f"{name}.safetensors")[0])
    assert (len(items), items["P0001"]["polymer"], items["P0003"]["polymer"]) == (4, "PE", "PET")
