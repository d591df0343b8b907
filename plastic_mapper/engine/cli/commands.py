"""The commands and their options. Each calls one function of `plastic_mapper.engine`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from plastic_mapper import engine
from plastic_mapper.engine.cli.running import run
from plastic_mapper.terms import (
    CHANGES,
    COUNTED_OUTCOMES,
    COUNTED_STATUSES,
    DEVICES,
    POLYMER_LABELS,
)

Command = TypeVar("Command", bound=Callable[..., None])
PATH = click.Path(path_type=Path, readable=False)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON lines, for programs.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
device = click.option("--device", type=click.Choice(DEVICES), help="Default: the best one present.")
surveys = click.argument("surveys", metavar="SURVEY...", nargs=-1, required=True, type=PATH)
seed = click.option("--seed", type=click.IntRange(0, 2**32), help="The same seed, the same result.")


def delivery_options(command: Command) -> Command:
    reference = "A capture, a spectrum file, or a polygon layer around a panel in the scene."
    for option in (
        click.option("--pixel-size", type=float, metavar="M", help="If not georeferenced."),
        click.option("--wavelengths", help="A range (900-1700), a text or CSV file, or a header."),
        click.option("--dark", metavar="FILE", help="A dark reference, given like --white."),
        click.option("--white", metavar="FILE", help=reference),
        click.option("--model", type=PATH, help="Default: the shipped model."),
        click.argument("cubes", metavar="CUBE...", nargs=-1, required=True, type=PATH),
    ):
        command = option(command)
    return command


def zone_options(command: Command) -> Command:
    for option in (
        click.option("--grid", type=float, metavar="M", help="Zones are cells of this size."),
        click.option("--zone-field", metavar="NAME", help="The field that names each zone."),
        click.option("--zones", metavar="FILE", help="Polygons, or a shore to cut every 100 m."),
    ):
        command = option(command)
    return command


def selection_options(command: Command) -> Command:
    def names(option: str, choices: Sequence[str]) -> Callable[[Command], Command]:
        return click.option(option, metavar="A,B", help=f"Only any of: {', '.join(choices)}.")

    for option in (
        click.option("--area", metavar="FILE", help="Only items inside these polygons."),
        click.option("--min-confidence", type=float, help="From 0 to 1. Drawn items pass."),
        click.option("--max-length", type=float, metavar="M"),
        click.option("--min-length", type=float, metavar="M"),
        click.option("--min-area", type=float, metavar="M2"),
        names("--polymer", POLYMER_LABELS),
        names("--outcome", COUNTED_OUTCOMES),
        names("--status", COUNTED_STATUSES),
        click.argument("survey", type=PATH),
    ):
        command = option(command)
    return command


def _widths(text: str) -> list[int]:
    widths = [int(part) for part in text.split(",") if part]
    if not all(0 < width <= 2048 for width in widths) or len(widths) > 6:
        raise ValueError("give up to six widths from 1 to 2048, such as 8,16,32")
    return widths


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
def commands() -> None:
    """Map plastic litter in SWIR hyperspectral drone imagery."""


@commands.command("map")
@click.option("--out", required=True, type=PATH, metavar="SURVEY", help="The folder to make.")
@click.option("--site", help="The place, the same for all its surveys.")
@click.option("--name", help="Default: the name of the folder.")
@click.option("--date", metavar="YYYY-MM-DD", help="Default: the cube's own date.")
@click.option("--repeat", type=PATH, metavar="SURVEY", help="Take site, area and settings from it.")
@click.option("--area", metavar="FILE", help="Map only inside these polygons.")
@click.option("--exclude", metavar="FILE", help="Leave out these polygons.")
@click.option("--threshold", type=float, help="The probability from which a pixel is plastic.")
@click.option("--min-area", type=float, metavar="M2", help="Default: four pixels.")
@delivery_options
@device
@click.option("--exact", is_flag=True, help="Take no short cut. Several times slower.")
@click.option("--overwrite", is_flag=True, help="Map a survey again; what people entered is kept.")
@as_json
def map_cubes(**options: Any) -> None:
    """Map the plastic in the cubes of one flight.

    CUBE is an ENVI or GeoTIFF cube, a folder or ZIP of one picture per band, or a whole delivery
    folder.
    """
    run(engine.map_cubes, **options)


@commands.command()
@delivery_options
@click.option("--vrt-folder", type=PATH, help="Where to put virtual rasters of picture folders.")
@as_json
def check(**options: Any) -> None:
    """Say whether a delivery is fit for use, and why."""
    run(engine.check, **options)


@commands.command()
@click.argument("survey", type=PATH)
@click.option("--refresh", is_flag=True, help="Also store the sizes of drawn and edited items.")
@zone_options
@click.option("--hotspots", is_flag=True, help="As --grid, with a size that suits the survey.")
@click.option("--out", type=PATH, metavar="FILE", help="For the zones: .gpkg, .csv or .shp.")
@overwrite
@as_json
def stats(**options: Any) -> None:
    """Print the totals of a survey, and those of its zones."""
    run(engine.stats, **options)


@commands.command()
@click.argument("before", type=PATH)
@click.argument("after", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="FOLDER", help="The folder to make.")
@click.option("--dx", type=float, metavar="M", help="How much further east a spot lies in AFTER.")
@click.option("--dy", type=float, metavar="M", help="And north. Default: worked out.")
@click.option("--grid", type=float, metavar="M", help="The size of the cells of net change.")
@as_json
def compare(**options: Any) -> None:
    """Find what is new, persisting and gone between two surveys."""
    run(engine.compare, **options)


@commands.command()
@surveys
@click.option("--out", type=PATH, metavar="FILE.csv", help="For the series.")
@click.option("--spots", type=PATH, metavar="FILE", help="For the places where litter returns.")
@overwrite
@as_json
def trend(**options: Any) -> None:
    """Show how the litter of a site develops, on the ground that all surveys share."""
    run(engine.trend, **options)


@commands.command()
@surveys
@click.option("--out", required=True, type=PATH, metavar="FILE.html", help="The file to write.")
@zone_options
@overwrite
@as_json
def report(**options: Any) -> None:
    """Write a report on one survey, or on a series of one site."""
    run(engine.report, **options)


@commands.command()
@click.argument("survey", type=PATH)
@click.option("--dx", type=float, default=0, help="Eastwards, in the units of the survey's CRS.")
@click.option("--dy", type=float, default=0, help="Northwards, likewise.")
@as_json
def shift(**options: Any) -> None:
    """Move a whole survey, so that it fits an orthophoto."""
    run(engine.shift, **options)


@commands.command()
@click.option("--out", required=True, type=PATH, metavar="FILE", help="The file to write.")
@click.option("--crs", help="Such as EPSG:3035. Default: the survey's.")
@click.option("--change", metavar="A,B", help=f"Of a comparison, only: {', '.join(CHANGES)}.")
@selection_options
@overwrite
@as_json
def export(**options: Any) -> None:
    """Write the items of a survey, or the changes of a comparison, to a file.

    Its name gives the format: .shp, .shp.zip, .gpkg, .geojson, .gpx, .kmz or .csv.
    """
    run(engine.export, **options)


@commands.command()
@click.option("--out", required=True, type=PATH, metavar="FOLDER", help="The folder to make.")
@selection_options
@as_json
def pack(**options: Any) -> None:
    """Make stops, a route and files for a crew.

    Without --outcome, items that were collected or not found are left out. The sheets to print
    are made in QGIS, by "Print crew sheets".
    """
    run(engine.pack, **options)


@commands.command()
@click.argument("survey", type=PATH)
@click.argument("file", type=PATH)
@click.option("--pack", metavar="CODE", help="The crew's pack, if the file does not name it.")
@click.option("--date", metavar="YYYY-MM-DD", help="For rows without a date.")
@click.option("--overwrite", is_flag=True, help="In a conflict, take what the file says.")
@as_json
def returns(**options: Any) -> None:
    """Record what a crew found.

    FILE is its GeoPackage, shapefile, CSV or xlsx.
    """
    run(engine.returns, **options)


@commands.command()
@click.option("--out", required=True, type=PATH, metavar="FOLDER", help="The folder to make.")
@as_json
def demo(**options: Any) -> None:
    """Simulate and map a beach on five dates, with a cleanup, a comparison and a report."""
    run(engine.demo, **options)


@commands.command()
@click.option("--out", required=True, type=PATH, metavar="CUBE", help="Ends in .tif or .bil.")
@click.option("--columns", type=int, help="Pixels across the beach.")
@click.option("--rows", type=int, help="Pixels along the beach.")
@click.option("--items", type=click.IntRange(0), help="Pieces of plastic.")
@click.option("--counts", is_flag=True, help="Raw 8-bit counts in place of reflectance.")
@seed
@overwrite
@as_json
def simulate(**options: Any) -> None:
    """Make a cube of a littered beach, and a layer of where its plastic truly is."""
    run(engine.simulate, **options)


@commands.command()
@click.option("--out", required=True, type=PATH, metavar="FILE.safetensors", help="The model file.")
@click.option("--spectra", type=PATH, help="Measured spectra. Default: the built-in band table.")
@click.option("--hold-out", is_flag=True, help="Leave out the specimens that evaluate tests on.")
@click.option("--steps", type=click.IntRange(25), help="More is slower and better.")
@click.option("--widths", type=_widths, metavar="N,...", help="The paper's are 64,128,256,512.")
@click.option("--stem", type=_widths, metavar="N,...", help="Per-pixel layers before the U-Net.")
@seed
@device
@overwrite
@as_json
def train(**options: Any) -> None:
    """Train a model on simulated scenes."""
    run(engine.train, **options)


@commands.command()
@click.option("--model", type=PATH, help="Default: the shipped model.")
@click.option("--spectra", type=PATH, help="Measured spectra. Default: the built-in band table.")
@click.option("--scenes", type=click.IntRange(1), help="Simulated flights in each condition.")
@click.option("--record-in", type=PATH, metavar="MODEL", help="Put the scores in its card.")
@seed
@device
@as_json
def evaluate(**options: Any) -> None:
    """Score a model on simulated flights."""
    run(engine.evaluate, **options)
