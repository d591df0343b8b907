"""The drone paper's form of a cube: a folder or ZIP with one picture per band."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree  # nosec B405 # it only writes

import numpy as np
from rasterio.dtypes import dtype_rev, typename_fwd

from plastic_mapper.engine.cubes.rasters import open_raster
from plastic_mapper.engine.cubes.wavelengths import to_nanometres
from plastic_mapper.engine.errors import CubeError, NotSwirError
from plastic_mapper.terms import MAX_PICTURE_BANDS

_NUMBERED_PICTURE = re.compile(
    r"(?!\.).*?(\d+(?:\.\d+)?)[ _]?(?:nm)?\.(?:jpe?g|png|tiff?|bmp|pgm)", re.IGNORECASE
)
_MIN_PICTURES = 20


@dataclass(frozen=True)
class PictureStack:
    path: Path
    pictures: list[str]
    """GDAL's names for the pictures, in the order of the numbers that end them."""
    wavelengths: list[float] | None

    def to_vrt(self) -> str:
        """A GDAL virtual raster with the first channel of each picture as a band."""
        with open_raster(self.pictures[0], self.path) as first:
            shape, crs, transform = first.shape, first.crs, first.transform
        root = ElementTree.Element(
            "VRTDataset", rasterXSize=str(shape[1]), rasterYSize=str(shape[0])
        )
        if crs:
            _add(root, "SRS", crs.to_wkt())
            _add(root, "GeoTransform", ",".join(map(repr, transform.to_gdal())))
        for index, picture in enumerate(self.pictures):
            with open_raster(picture, self.path / PurePosixPath(picture).name) as dataset:
                if dataset.shape != shape:
                    raise CubeError(
                        self.path,
                        f"{PurePosixPath(picture).name} has another size than the first picture",
                        "Keep only the pictures of one flight in it",
                    )
                data_type, nodata = typename_fwd[dtype_rev[dataset.dtypes[0]]], dataset.nodata
            band = _add(root, "VRTRasterBand", dataType=data_type, band=str(index + 1))
            if nodata is not None:
                _add(band, "NoDataValue", repr(nodata))
            if self.wavelengths:
                _add(_add(band, "Metadata"), "MDI", str(self.wavelengths[index]), key="wavelength")
            source = _add(band, "SimpleSource")
            _add(source, "SourceFilename", picture, relativeToVRT="0")
            _add(source, "SourceBand", "1")
        return ElementTree.tostring(root, encoding="unicode")


def stack_in_folder(folder: Path, files: Iterable[Path]) -> PictureStack | None:
    return _stack(folder, [file.resolve().as_posix() for file in files])


def stacks_in_zip(path: Path) -> list[PictureStack]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
    except (zipfile.BadZipFile, OSError) as error:
        raise CubeError(path, "this ZIP is damaged", "Copy or download it again") from error
    folders = defaultdict(list)
    for member in members:
        name = f"/vsizip/{{{path.resolve().as_posix()}}}/{member}"
        folders[PurePosixPath(member).parent].append(name)
    stacks = [stack for names in folders.values() if (stack := _stack(path, names))]
    if not stacks:
        raise NotSwirError(
            path,
            "this ZIP does not hold one picture per band",
            "If it holds cubes, unpack it and choose the folder",
        )
    return stacks


def _stack(path: Path, names: list[str]) -> PictureStack | None:
    matches = ((name, _NUMBERED_PICTURE.fullmatch(PurePosixPath(name).name)) for name in names)
    numbered = sorted((float(match[1]), name) for name, match in matches if match)
    # Masks such as "mask_1.jpg" may lie among pictures that are named by wavelength.
    by_wavelength = [(number, name) for number, name in numbered if 300 <= number <= 3000]
    if len(by_wavelength) >= _MIN_PICTURES:
        numbered = by_wavelength
    if len(numbered) < _MIN_PICTURES or not _is_grey(numbered[len(numbered) // 2][1]):
        return None
    numbers = [number for number, _ in numbered]
    if len(set(numbers)) < len(numbers):
        raise CubeError(
            path, "several pictures end in the same number", "Give each flight a folder of its own"
        )
    nanometres = to_nanometres(numbers)
    wavelengths = None if nanometres is None else nanometres.tolist()
    return PictureStack(path, [name for _, name in numbered], wavelengths)


def _is_grey(picture: str) -> bool:
    """Tells a band's picture from a numbered colour photo or flight line."""
    try:
        with open_raster(picture, Path(picture)) as dataset:
            if dataset.count > MAX_PICTURE_BANDS:
                return False
            thumbnail = dataset.read(dataset.indexes[:3], out_shape=(64, 64)).astype(float)
    except (CubeError, OSError):
        return True  # a damaged band, which opening the stack will name
    return bool(np.ptp(thumbnail, axis=0).mean() < 2)


def _add(
    parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: str
) -> ElementTree.Element:
    child = ElementTree.SubElement(parent, tag, attributes)
    child.text = text
    return child
