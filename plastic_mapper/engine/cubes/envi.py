"""What GDAL leaves undone for ENVI files: pairing header and data, and checking their size."""

import glob
import re
from pathlib import Path

from plastic_mapper.engine.errors import CubeError, NotSwirError
from plastic_mapper.engine.tables import parse_number, read_text

RAW_SUFFIXES = (".bil", ".bsq", ".bip")
DATA_SUFFIXES = (*RAW_SUFFIXES, ".img", ".dat", ".raw", ".bin", ".cube", ".hyspex", "")
TIFF_SUFFIXES = (".tif", ".tiff")
_BYTES_PER_VALUE = {1: 1, 2: 2, 3: 4, 4: 4, 5: 8, 12: 2, 13: 4, 14: 8, 15: 8}
_ENTRY = re.compile(r"^([^=;\n]+)=[ \t]*(?:\s*\{([^}]*)\}|(.*))", re.MULTILINE)

Header = dict[str, str]


def is_header(path: Path) -> bool:
    return path.suffix.lower() == ".hdr"


def read_header(path: Path) -> Header:
    entries = _ENTRY.findall(read_text(path))
    return {" ".join(key.lower().split()): (many or one).strip() for key, many, one in entries}


def parse_list(text: str) -> list[float]:
    """The numbers of a header list; none if it holds anything else."""
    # Where commas are decimal, as in "377,8, 382,6", those with a space after them part the values.
    values = re.split(r"\s*[,;]\s+|\s+[,;]\s*|;|\s+", text.strip(" ,;\t\r\n"))
    if "." in text or len(values) == 1 or any(value.count(",") != 1 for value in values):
        values = re.split(r"[\s,;]+", text.strip(" ,;\t\r\n"))
    numbers = [parse_number(value) for value in values]
    return [number for number in numbers if number is not None] if None not in numbers else []


def header_of(data: Path) -> Path | None:
    names = (f"{base}.{suffix}" for base in (data.name, data.stem) for suffix in ("hdr", "HDR"))
    return next((path for path in map(data.with_name, names) if path.is_file()), None)


def data_of(header: Path) -> Path:
    suffixes = [case for s in (*DATA_SUFFIXES, *TIFF_SUFFIXES) for case in (s, s.upper())]
    for path in (header.with_name(header.stem + suffix) for suffix in ("", *suffixes)):
        if path.is_file():
            return path
    # A data file may end in anything, and is then told from its namesakes by its size.
    namesakes = header.parent.glob(f"{glob.escape(header.stem)}.*")
    others = [path for path in namesakes if path.stem == header.stem and not is_header(path)]
    if files := [path for path in others if path.is_file()]:
        return max(files, key=lambda path: path.stat().st_size)
    refuse_spectral_library(header, read_header(header))
    raise CubeError(
        header,
        "this header has no data file beside it",
        f"Put the data file, such as {header.stem}.bil, in the same folder",
    )


def refuse_spectral_library(path: Path, header: Header) -> None:
    if "library" in header.get("file type", "").lower():
        raise NotSwirError(
            path, "this is a spectral library, not a cube", "Choose the flight's cube"
        )


def dimensions(path: Path, header: Header) -> tuple[int, int, int]:
    """Columns, rows and bands."""
    columns, rows, bands = (_integer(path, header, key) for key in ("samples", "lines", "bands"))
    return columns, rows, bands


def refuse_wrong_size(data: Path, header: Header) -> None:
    """GDAL reads what a short file lacks as zeros, and a long one as a scrambled picture."""
    if header.get("file compression") == "1":
        return
    columns, rows, bands = dimensions(data, header)
    data_type = _integer(data, header, "data type")
    if data_type not in _BYTES_PER_VALUE:
        raise CubeError(
            data, f"its data type ({data_type}) is not a real number", "Ask for a correct header"
        )
    row_bytes = columns * bands * _BYTES_PER_VALUE[data_type]
    expected = _integer(data, {"header offset": "0"} | header, "header offset") + rows * row_bytes
    actual = data.stat().st_size
    sizes = f"it has {actual:,} bytes where its header describes {expected:,}"
    if actual < expected:
        raise CubeError(data, f"the file is cut short: {sizes}", "Copy or download it again")
    if actual - expected >= max(row_bytes, 4096):
        raise CubeError(data, f"the header does not fit: {sizes}", "Ask for this file's own header")


def _integer(path: Path, header: Header, key: str) -> int:
    text = header.get(key, "").split(";")[0].strip()
    if not (text.isascii() and text.isdigit() and len(text) < 30):
        raise CubeError(
            path, f'its header has no valid "{key}"', "Ask the contractor for the complete header"
        )
    return int(text)
