import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from hypothesis import example, given
from hypothesis import strategies as st
from painting import WAVELENGTHS, listed, painted

from plastic_mapper.engine.cubes import envi
from plastic_mapper.engine.cubes.opening import open_cube
from plastic_mapper.engine.cubes.resampling import resampling_matrix
from plastic_mapper.engine.cubes.wavelengths import from_user
from plastic_mapper.engine.errors import InputError, NoWavelengthsError

CUBE = Path("cube.bil")


@st.composite
def sensors(draw):
    first, step = draw(st.floats(400, 1000)), draw(st.floats(2, 15))
    nanometres = (first + step * np.arange(draw(st.integers(20, 120)))).round(2)
    return nanometres[::-1] if draw(st.booleans()) else nanometres


def spelled(nanometres, micrometres, decimal):
    texts = (f"{each / 1000:.5f}" if micrometres else f"{each:.2f}" for each in nanometres)
    return [text.replace(".", decimal) for text in texts]


@given(
    sensors(), st.booleans(), st.sampled_from(".,"), st.sampled_from([", ", " , ", ",\n", "\t,"])
)
def test_a_header_list_in_any_spelling(nanometres, micrometres, decimal, separator):
    text = separator.join(spelled(nanometres, micrometres, decimal))
    assert from_user(text, CUBE, len(nanometres)) == pytest.approx(nanometres)


@given(
    sensors(),
    st.booleans(),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["w", "iw", "wf", "iwf", "fw"]),
    st.sampled_from(["", "Camera 17, calibrated 2024\n\n", "\ufeffband wavelength\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_a_table_in_any_spelling(nanometres, micrometres, marks, layout, title, ending):
    separator, decimal = marks
    count = len(nanometres)
    columns = {
        "i": map(str, range(1, count + 1)),
        "w": spelled(nanometres, micrometres, decimal),
        "f": spelled(np.linspace(5, 6, count), micrometres, decimal),
    }
    rows = zip(*(columns[key] for key in layout), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bands.csv")
        path.write_bytes((title + ending.join(map(separator.join, rows))).encode())
        assert from_user(str(path), CUBE, count) == pytest.approx(nanometres)


@example("900, 910, x" * 99)
@given(st.text(max_size=400) | st.text("0123456789.,;-: e\n", max_size=400))
def test_any_text_gives_wavelengths_or_a_message(text):
    try:
        nanometres = from_user(text, CUBE, 20)
    except InputError:
        return
    assert len(nanometres) == 20
    assert np.nanmin(nanometres) >= 250


@pytest.mark.parametrize("text", ["900-1700", "900:1700:10", "0.9 - 1.7 µm", "900 nm to 1700 nm"])
def test_ranges(text):
    assert from_user(text, CUBE, 81) == pytest.approx(WAVELENGTHS)


def test_a_wrong_count_is_named():
    with pytest.raises(NoWavelengthsError, match="41 wavelengths for its 81 bands"):
        from_user("900:1700:20", CUBE, 81)


@pytest.mark.parametrize(
    "write",
    [
        lambda file, band, nm: file.update_tags(band, wavelength=nm / 1000, wavelength_units="nm"),
        lambda file, band, nm: file.update_tags(
            band, ns="IMAGERY", CENTRAL_WAVELENGTH_UM=nm / 1000
        ),
        lambda file, band, nm: file.set_band_description(band, f"band {band} ({nm} Nanometers)"),
        lambda file, band, nm: file.set_band_description(band, f"{nm:.0f}"),
        lambda file, band, nm: file.update_tags(wavelength=listed(WAVELENGTHS)),
    ],
)
def test_every_usual_place_in_a_geotiff(write, tmp_path):
    path = painted([], (4, 4)).geotiff(tmp_path / "cube.tif", tagged=False)
    with rasterio.open(path, "r+") as file:
        for band, nanometres in enumerate(WAVELENGTHS, 1):
            write(file, band, nanometres)
    assert open_cube(path).wavelengths == pytest.approx(WAVELENGTHS)


@pytest.mark.parametrize("first", [1, 172, 901])
def test_band_numbers_are_not_taken_for_wavelengths(first, tmp_path):
    names = "{" + ", ".join(f"Band {first + band}" for band in range(81)) + "}"
    path = painted([], (4, 4)).envi(tmp_path / "cube.bil", wavelength=None, band_names=names)
    with pytest.raises(NoWavelengthsError, match="does not say"):
        open_cube(path)


@given(sensors(), st.randoms())
def test_resampling_keeps_a_straight_spectrum_in_any_band_order(source, random):
    source = np.array(random.sample(list(source), len(source)))
    target = np.arange(source.min() + 10, source.max() - 10, 10)
    assert resampling_matrix(source, target) @ source == pytest.approx(target)


def test_a_fine_sensor_is_averaged_not_sampled():
    weights = resampling_matrix(np.arange(1000.0, 1100, 2), np.arange(1020.0, 1080, 10))
    assert weights.max() < 0.3
    assert weights.sum(axis=1) == pytest.approx(1)


def test_every_vendor_header_gives_its_wavelengths_or_a_cause(shared, tmp_path):
    refusals = {
        "micrometres_4band": "4 bands",
        "speclib_on_headwall_swir_bands": "spectral library",
    }
    # As read by eye from the headers.
    known = {
        "soc710_raw": (0, 377.804178),
        "avirisng_2016_radiance": (0, 376.44),
        "cubert_uhd285_highres": (1, 450),
        "cubert_uhd285_micrometres": (0, 450),
        "aviris_cuprite95_scale_factor_2um_only": (0, 1990.8),
        "specim_fx17_lumo_raw_plastics": (0, 935.61),
    }
    sources = sorted((shared / "headers").glob("*.hdr"))
    assert len(sources) == 22
    for source in sources:
        header = tmp_path / source.name
        header.write_bytes(source.read_bytes())
        entries = envi.read_header(header)
        columns, rows, bands = envi.dimensions(header, entries)
        value_bytes = {"1": 1, "2": 2, "12": 2, "3": 4, "4": 4, "5": 8}[entries["data type"]]
        with header.with_suffix(".dat").open("wb") as file:
            file.truncate(
                int(entries.get("header offset", 0)) + columns * rows * bands * value_bytes
            )
        if source.stem in refusals:
            with pytest.raises(InputError, match=refusals[source.stem]):
                open_cube(header)
            continue
        nanometres = open_cube(header).wavelengths
        assert len(nanometres) == bands
        assert 340 < np.nanmin(nanometres) < np.nanmax(nanometres) < 2600
        if source.stem in known:
            assert nanometres[known[source.stem][0]] == pytest.approx(known[source.stem][1])
        else:
            stated = np.array(re.findall(r"[\d.]+", entries["wavelength"]), dtype=float)
            assert nanometres == pytest.approx(stated * (1000 if stated.max() < 3 else 1))
