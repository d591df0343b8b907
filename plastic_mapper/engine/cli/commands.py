"""The commands and their options. Each calls one function of `plastic_mapper.engine`."""

from typing import Any

import click

from plastic_mapper import engine
from plastic_mapper.engine.cli.model_commands import model_commands
from plastic_mapper.engine.cli.options import (
    PATH,
    as_json,
    delivery_options,
    device,
    overwrite,
    selection_options,
    surveys,
    zone_options,
)
from plastic_mapper.engine.cli.running import run
from plastic_mapper.paths import version
from plastic_mapper.terms import (
    CHANGES,
)


@click.group(
    commands=model_commands.commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(version(), message="%(version)s")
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
@as_json
def doctor(**options: Any) -> None:
    """Print the versions, and which device is used and why."""
    run(engine.doctor, **options)
