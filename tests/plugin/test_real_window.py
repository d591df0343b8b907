"""The plugin in the QGIS program itself."""

import json
import os
import shutil
import subprocess
import sys

from helpers import ROOT, engine


def test_from_a_cube_to_a_crew_and_back_in_qgis(cube, tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make_profile.py", tmp_path], check=True)
    command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", tmp_path]
    command += ["--code", ROOT / "scripts/drive_dock.py"]
    environment = {
        key: value for key, value in os.environ.items() if key != "QGIS_CUSTOM_CONFIG_PATH"
    }
    environment.update(CUBE=cube, SCREENSHOTS=str(tmp_path), EARLIER=str(tmp_path))
    engine("map", cube, "--out", tmp_path / "survey_earlier", "--date", "2026-05-31")
    if shutil.which("xvfb-run"):
        command = ["xvfb-run", "--auto-servernum", *command]
    if command[0] == "xvfb-run" or "DISPLAY" in environment:
        del environment["QT_QPA_PLATFORM"]
    environment.setdefault("DISPLAY", "unused")  # QGIS insists on one, even off screen
    environment["PATH"] = os.pathsep.join([sys.prefix + "/bin", environment["PATH"]])
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, f"{run.stderr}\nWithout a screen, QGIS 3.22 needs xvfb-run."
    seen = json.loads(run.stdout.splitlines()[-1])
    assert seen["totals"]["ITEMS"] == 12
    after = seen["totals_after"]
    # Four confirmed, one rejected and one drawn, then three collected.
    assert (after["ITEMS"], after["ITEMS_CONFIRMED"], after["ITEMS_REMAINING"]) == (12, 5, 9)
    assert (tmp_path / "pack.pdf").read_bytes().count(b"/Type /Page\n") > 1
    assert {"Plastic items", "Probability", "Assessed ground", "beach"} <= set(seen["layers"])
    assert (seen["comparison"]["PERSISTING"], seen["comparison"]["NOT_COMPARABLE"]) == (11, 2)
    assert not seen["dock_left"]
    assert "Traceback" not in run.stderr
