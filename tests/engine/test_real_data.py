"""The shipped model on real measurements that it was never trained on."""

import numpy as np
import pytest
import shapely
from painting import WAVELENGTHS, painted, read_columns, read_layer

from plastic_mapper.engine.errors import CubeError
from plastic_mapper.engine.training import measured
from plastic_mapper.engine.training.specimens import GRID_NM

POLYMERS = ["PET", "PE", "PVC", "PP", "PS"]
PE_OBJECT = shapely.Point(366_990, 5_805_300)


def item_at(folder, place):
    items = read_layer(folder)
    (row,) = np.flatnonzero(shapely.intersects(items["outline"], place))
    return items["polymer"][row], items["outline"][row]


def test_the_pe_object_in_potsdam_is_found(shared, mapped):
    folder, totals = mapped(shared / "cubes/enmap_potsdam/enmap_potsdam_tile_160_128.tif")
    polymer, outline = item_at(folder, PE_OBJECT)
    assert polymer == "PE"
    assert 12 <= outline.area / 30**2 <= 30
    assert totals["date"] == "2022-07-24"


def test_the_potsdam_tiles_make_one_survey_and_the_object_one_item(shared, mapped):
    folder, totals = mapped(shared / "cubes/enmap_potsdam")
    polymer, outline = item_at(folder, PE_OBJECT)
    assert (totals["cubes"], polymer, len(outline.geoms)) == (8, "PE", 1)
    assert outline.bounds[0] < 366_975 < outline.bounds[2]


@pytest.mark.parametrize("cube", ["neon_forest/neon_harv.bsq", "fenix_rock/image.hdr"])
def test_natural_scenes_are_clean(cube, shared, mapped):
    assert mapped(shared / "cubes" / cube)[1]["items"] == 0


def test_next_to_nothing_is_found_among_houses_and_a_golf_course(shared, mapped):
    assert mapped(shared / "cubes/aviris_lacumbre/lacumbre.hdr")[1]["cover_percent"] <= 0.05


@pytest.mark.parametrize("exposure", [0.4, 1, 2.6])
def test_the_drone_spectra_give_five_items_named_rightly(exposure, shared, mapped):
    means = read_columns(shared / "cubes/drone_class_means/apr22_spectra.csv")
    spectra = {
        name: np.minimum(s, 49) + exposure * (s - 49).clip(min=0) for name, s in means.items()
    }
    patches = [
        (spectra[name], np.s_[20:30, 8 + 16 * n : 18 + 16 * n]) for n, name in enumerate(POLYMERS)
    ]
    scene = painted(patches, ground=spectra["grass"], noise=1)
    folder, totals = mapped(scene.but(values=scene.values.clip(min=0).round().astype("uint16")))
    assert totals["items"] == 5
    centres = [scene.box(8 + 16 * n, 20, 18 + 16 * n, 30).centroid for n in range(5)]
    assert [item_at(folder, centre)[0] for centre in centres] == POLYMERS


def test_a_patch_of_a_strange_mineral_does_not_turn_the_sand_into_plastic(shared, mapped):
    library = measured.read_specimens(shared / "spectra", ["usgs_splib07"])
    zeolites = [each for each in library if "natrolite" in each.name]
    assert zeolites
    for zeolite in zeolites:
        patch = np.interp(WAVELENGTHS, GRID_NM, zeolite.reflectance), np.s_[10:20, 10:20]
        assert mapped(painted([patch]))[1]["cover_percent"] < 2


def test_the_swatches_are_plastic_given_their_white_spectrum(shared, mapped):
    folder = shared / "cubes/lab_swatches"
    assert (
        mapped(folder / "grid.hdr", white=folder / "white_standard.csv")[1]["cover_percent"] >= 95
    )


def test_without_it_they_are_found_or_refused(shared, mapped):
    try:
        assert mapped(shared / "cubes/lab_swatches/grid.hdr")[1]["cover_percent"] > 70
    except CubeError as error:
        assert "--white" in str(error)


def test_the_other_real_cubes_map(shared, mapped):
    folders = ["aviris_lacumbre", "avirisng", "emit"]
    headers = [each for name in folders for each in (shared / "cubes" / name).glob("*.hdr")]
    assert len(headers) == 7
    for header in headers:
        assert len(read_layer(mapped(header)[0], "assessed")["outline"]) == 1
