import datetime
import os
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from painting import Scene
from surveying import SCENE

from plastic_mapper import engine
from plastic_mapper.paths import PACKAGE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("PLASTIC_MAPPER_DATA", PACKAGE.parent.parent / "shared"))
    if not (folder / "cubes").is_dir():
        pytest.skip("no real data: set PLASTIC_MAPPER_DATA to the folder that holds cubes/")
    return folder


@pytest.fixture(scope="session")
def beaches(tmp_path_factory):
    """One simulated beach, as reflectance and as raw counts."""
    folder = tmp_path_factory.mktemp("beach")
    size = {"columns": 330, "rows": 220, "items": 30, "seed": 7}
    return {
        kind: engine.simulate(folder / f"{kind}.tif", counts=kind == "counts", **size)
        for kind in ("reflectance", "counts")
    }


@pytest.fixture(scope="session")
def beach(beaches):
    return Scene.read(beaches["reflectance"]["cube"])


@pytest.fixture(scope="session")
def counts(beaches):
    return Scene.read(beaches["counts"]["cube"])


@pytest.fixture
def mapped(tmp_path):
    """Maps a scene or files into a new survey; returns its folder and its totals."""
    numbers = count()

    def run(cubes, **options):
        number = next(numbers)
        if isinstance(cubes, Scene):
            cubes = cubes.geotiff(tmp_path / f"cube{number}.tif")
        folder = tmp_path / f"survey{number}"
        return folder, engine.map_cubes(cubes, folder, **options)

    return run


@pytest.fixture
def survey(mapped):
    return mapped(SCENE, name="Łeba plaża", date=datetime.date(2026, 5, 31))[0]
