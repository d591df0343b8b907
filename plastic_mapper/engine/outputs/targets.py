"""A file that the user has named, whose ending gives its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from plastic_mapper.engine.errors import OutputError
from plastic_mapper.engine.outputs import formats
from plastic_mapper.engine.outputs.kmz import write_kmz
from plastic_mapper.engine.outputs.layers import Layer
from plastic_mapper.engine.reporting import Reporter
from plastic_mapper.engine.staging import refuse_existing, staged_files
from plastic_mapper.terms import SURVEY_FILE, WGS84_ENDINGS

_WRITERS: dict[str, Callable[[Path, Layer], None]] = {
    ".shp": formats.write_shapefile,
    ".shp.zip": formats.write_shapefile,
    ".gpkg": formats.write_geopackage,
    ".geojson": formats.write_geojson,
    ".gpx": formats.write_gpx,
    ".kmz": write_kmz,
    ".csv": formats.write_csv,
}
MAP_ENDINGS = (".gpkg", ".csv", ".shp", ".shp.zip", ".geojson")
"""For layers that are not of items."""

_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# These would describe the shapefile that was replaced.
_OUTDATED_PARTS = (".qix", ".sbn", ".sbx", ".prj")


@dataclass(frozen=True)
class Target:
    path: Path
    ending: str

    @classmethod
    def checked(
        cls, name: Path | str, overwrite: bool, endings: Sequence[str] = tuple(_WRITERS)
    ) -> "Target":
        """Refuses what may not be written, before any work."""
        out = Path(name)
        ending = next((each for each in endings if out.name.lower().endswith(each)), None)
        if not ending or out.name.lower() == ending:
            raise OutputError(out, "its ending names no format", f"End it in {', '.join(endings)}")
        if ending.startswith(".shp"):  # GDAL writes these endings in lower case
            out = out.with_name(out.name[: -len(ending)] + ending)
        if not overwrite:
            for suffix in (out.suffix, *(_SHAPEFILE_PARTS if ending == ".shp" else ())):
                refuse_existing(out.with_suffix(suffix))
        elif out.name.lower() == SURVEY_FILE and out.exists():
            raise OutputError(out, "this would destroy a survey", "Choose another name")
        if out.with_name(f"{out.name}-wal").exists():
            raise OutputError(
                out, "another program has it open", "Close it there, or choose a new name"
            )
        return cls(out, ending)

    def write(self, layer: Layer, reporter: Reporter) -> str:
        """Returns the whole path."""
        if self.ending in WGS84_ENDINGS and not layer.crs:
            raise OutputError(self.path, "the survey is not georeferenced", "End it in .gpkg")
        with staged_files(self.path, reporter) as staged:
            _WRITERS[self.ending](staged, layer)
            for suffix in _OUTDATED_PARTS if self.ending == ".shp" else ():
                self.path.with_suffix(suffix).unlink(missing_ok=True)
        return str(self.path.resolve())
