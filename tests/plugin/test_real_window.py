"""The plugin in the QGIS program itself."""

import json
import os
import shutil
import subprocess
import sys

from helpers import ROOT, engine
from qgis.core import Qgis


def drive(folder, *options, **variables):
    """Returns what the script saw. Its copy lies outside the checkout."""
    script = shutil.copy(ROOT / "scripts/drive_dock.py", folder)
    command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", folder, "--code", script]
    environment = {
        key: value for key, value in os.environ.items() if key != "QGIS_CUSTOM_CONFIG_PATH"
    }
    environment.update(
        {key: str(value) for key, value in variables.items()}, SCREENSHOTS=str(folder)
    )
    if shutil.which("xvfb-run"):
        command = ["xvfb-run", "--auto-servernum", "-s", "-screen 0 1366x768x24", *command]
    if command[0] == "xvfb-run" or "DISPLAY" in environment:
        del environment["QT_QPA_PLATFORM"]
    environment.setdefault("DISPLAY", "unused")  # QGIS insists on one, even off screen
    environment["PATH"] = os.pathsep.join([sys.prefix + "/bin", environment["PATH"]])
    run = subprocess.run(
        [*command, *options],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert run.returncode == 0, f"{run.stderr}\nWithout a screen, QGIS 3.22 needs xvfb-run."
    assert "Traceback" not in run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def make_profile(folder, *options):
    subprocess.run([sys.executable, ROOT / "scripts/make_profile.py", folder, *options], check=True)


def test_from_a_cube_to_a_crew_and_back_in_qgis(cube, tmp_path):
    make_profile(tmp_path)
    engine("map", cube, "--out", tmp_path / "survey_earlier", "--date", "2026-05-31")
    seen = drive(tmp_path, CUBE=cube, EARLIER=tmp_path)
    assert seen["totals"]["ITEMS"] == 12
    after = seen["totals_after"]
    # Four confirmed, one rejected and one drawn, then three collected.
    assert (after["ITEMS"], after["ITEMS_CONFIRMED"], after["ITEMS_REMAINING"]) == (12, 5, 9)
    assert (tmp_path / "pack.pdf").read_bytes().count(b"/Type /Page\n") > 1
    assert {"Plastic items", "Probability", "Assessed ground", "beach"} <= set(seen["layers"])
    assert (seen["comparison"]["PERSISTING"], seen["comparison"]["NOT_COMPARABLE"]) == (11, 2)
    assert seen["button_is_down"] and not seen["dock_left"]


def test_from_the_zip_to_a_comparison_in_italian(cube, tmp_path):
    make_profile(tmp_path, "--empty")
    packaging = [ROOT / ".venv/bin/python", ROOT / "scripts/package.py", tmp_path]
    archive = subprocess.check_output(packaging, text=True).strip()
    home = {"PLASTIC_MAPPER_HOME": tmp_path / "Motore è qui"}
    seen = drive(tmp_path, "--lang", "it", ZIP=archive, WHEELS=ROOT / "build/wheels", **home)
    assert seen["code"].startswith(str(tmp_path)) and not seen["ready_after_cancelling"]
    assert seen["totals"]["ITEMS"] > 50 and seen["comparison"]["REMOVED"] > 20
    assert "Oggetti di plastica" in seen["layers"]
    assert (tmp_path / "items.shp").is_file()

    if Qgis.QGIS_VERSION_INT >= 32800:  # Debian's wrapper for 3.22 fails on every command
        variables = {**os.environ, **home, "QGIS_CUSTOM_CONFIG_PATH": tmp_path}
        mapping = ["run", "plasticmapper:map", "--json", "--", f"CUBES={cube}", "OUTPUT=headless"]
        for arguments in ["plugins", "enable", "plastic_mapper"], mapping:
            run = subprocess.run(
                ["qgis_process", *arguments], env=variables, cwd=tmp_path, capture_output=True
            )
        assert json.loads(run.stdout)["results"]["ITEMS"] == 12
