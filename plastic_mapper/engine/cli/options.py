"""Options that several commands have."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from plastic_mapper.terms import (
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
