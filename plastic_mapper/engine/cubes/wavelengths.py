"""Band wavelengths, from a cube's metadata or from the user. Always in nanometres."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.cubes import envi
from plastic_mapper.engine.errors import NoWavelengthsError
from plastic_mapper.engine.tables import parse_number, read_text, readings

_PLAUSIBLE_NM = (250, 20_000)
_DECIMAL = r"\d+(?:[.,]\d+)?"
_UNIT = r"\s*(?:nm|nano\w*|[uµμ]m|micro\w*)"
_RANGE = re.compile(
    rf"({_DECIMAL})(?:{_UNIT})?\s*(?:[-\u2013:]|\.\.|to)\s*({_DECIMAL})"
    rf"(?:\s*:\s*({_DECIMAL}))?(?:{_UNIT})?",
    re.IGNORECASE,
)
_ASK = "Give them (--wavelengths) as a range such as 900-1700, a text or CSV file, or a header"


def to_nanometres(values: Sequence[float] | Floats) -> Floats | None:
    """The values in nm, or None if they are no wavelengths. A stray one becomes NaN.

    Stated units are often absent or wrong, so the magnitude decides.
    """
    numbers = np.asarray(values, dtype=float)
    known = numbers[np.isfinite(numbers)]
    if not len(known) or counts_bands(known) or len(np.unique(known)) < 0.5 * len(known):
        return None
    nanometres = numbers * 1000 if np.median(known) < 20 else numbers
    plausible = (nanometres >= _PLAUSIBLE_NM[0]) & (nanometres <= _PLAUSIBLE_NM[1])
    # One stray is allowed: some cameras put a panchromatic band first, at wavelength 0.
    if (~plausible).sum() > (len(numbers) > 3):
        return None
    return np.where(plausible, nanometres, np.nan)


def from_metadata(path: Path, dataset: DatasetReader, header: envi.Header) -> Floats:
    for nanometres in map(to_nanometres, _declared(dataset, header)):
        if nanometres is None:
            continue
        if len(nanometres) != dataset.count:
            raise NoWavelengthsError(path, _miscount(len(nanometres), dataset.count), _ASK)
        return nanometres
    raise NoWavelengthsError(path, "it does not say which wavelengths its bands have", _ASK)


def from_user(given: str, cube: Path, bands: int) -> Floats:
    """From a range ("900-1700", "900:1700:10"), a list, a text or CSV file, or an ENVI header."""
    if span := _RANGE.fullmatch(given.strip()):
        first, last, step = (parse_number(part or "0") or 0.0 for part in span.groups())
        count = min(round(abs(last - first) / step) + 1, 100_000) if step else bands
        options: list[Floats] = [np.linspace(first, last, count)]
    elif typed := envi.parse_list(given):
        options = [np.array(typed)]
    else:
        options = list(_in_file(Path(given)))
    plausible = [nm for nm in map(to_nanometres, options) if nm is not None]
    if not plausible:
        raise NoWavelengthsError(
            given,
            "no list of wavelengths in nm or µm was found in it",
            "Give one wavelength per band, or a range such as 900-1700; save text as UTF-8",
        )
    for nanometres in plausible:
        if len(nanometres) == bands:
            return nanometres
    raise NoWavelengthsError(
        cube,
        f"{_miscount(len(plausible[0]), bands)} (from {given})",
        "Give one wavelength for each band",
    )


def _in_file(path: Path) -> Iterator[Floats]:
    if envi.is_header(path):
        yield from map(np.array, _in_header(envi.read_header(path)))
        return
    text = read_text(path)
    columns = map(as_wavelength_column, chain.from_iterable(readings(text)))
    # Band widths of 5 to 15 nm could pass for micrometres, but not for SWIR ones.
    yield from sorted((nm for nm in columns if nm is not None), key=_likeness_to_swir, reverse=True)
    yield np.array(envi.parse_list(text))


def as_wavelength_column(column: Floats) -> Floats | None:
    """The column in nm, if its values are spread as evenly as a sensor's bands, in any order."""
    nanometres = to_nanometres(column)
    if nanometres is None or len(column) < 4:
        return None
    low, high = np.nanquantile(np.diff(np.sort(nanometres)), [0.25, 0.75])
    return nanometres if high <= 3 * low else None


def _likeness_to_swir(nanometres: Floats) -> tuple[float, bool]:
    share = ((nanometres >= 900) & (nanometres <= 1700)).mean()
    return float(share), bool(np.nanmedian(nanometres) < 3000)


def _declared(dataset: DatasetReader, header: envi.Header) -> Iterator[list[float]]:
    listed, named = _in_header(header)
    yield listed
    band_tags = [
        {key.lower(): text for key, text in (dataset.tags(i) | dataset.tags(i, "IMAGERY")).items()}
        for i in dataset.indexes
    ]
    for key in "wavelength", "wavelength_nm", "center_wavelength", "central_wavelength_um":
        yield [_in_name(tags.get(key, ""), bare=True) for tags in band_tags]
    file_tags = dataset.tags() | dataset.tags(ns="ENVI")
    for key, text in file_tags.items():
        if key.lower() in ("wavelength", "wavelengths"):
            yield envi.parse_list(text.strip("{}[] "))
    yield named
    yield [_in_name(name or "") for name in dataset.descriptions]


def _in_header(header: envi.Header) -> tuple[list[float], list[float]]:
    """The header's list of wavelengths, and the numbers in its band names."""
    listed = envi.parse_list(header.get("wavelength", header.get("wavelengths", "")))
    if header.get("wavelength units", "").lower().startswith("wavenumber"):
        listed = [1e7 / value if value else np.nan for value in listed]
    return listed, [_in_name(name) for name in header.get("band names", "").split(",")]


def _in_name(name: str, *, bare: bool = False) -> float:
    """The number with a unit in a band's name, else its last number if that can be no index."""
    with_unit = re.findall(rf"({_DECIMAL}){_UNIT}", name, re.IGNORECASE)
    for text in with_unit or re.findall(_DECIMAL, name)[-1:]:
        number = parse_number(text) or np.nan
        if with_unit or bare or not text.isdigit() or number >= _PLAUSIBLE_NM[0]:
            return number
    return np.nan


def counts_bands(numbers: Floats) -> bool:
    """1, 2, 3... or 172, 173, 174...: too short a run, or too low a start, for a 1 nm sensor."""
    consecutive = len(numbers) > 1 and (np.diff(numbers) == 1).all()
    return bool(consecutive and (numbers[0] < 300 or len(numbers) < 300))


def _miscount(wavelengths: int, bands: int) -> str:
    return f"there are {wavelengths} wavelengths for its {bands} bands"
