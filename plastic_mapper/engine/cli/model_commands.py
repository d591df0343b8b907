"""The commands that make and test models."""

from typing import Any

import click

from plastic_mapper import engine
from plastic_mapper.engine.cli.options import (
    PATH,
    Command,
    as_json,
    device,
    overwrite,
    seed,
    surveys,
)
from plastic_mapper.engine.cli.running import run
from plastic_mapper.terms import NETWORKS, PREPROCESSINGS

model_commands = click.Group()
model_file = click.option("--out", required=True, type=PATH, metavar="FILE.safetensors")
epochs = click.option("--epochs", type=click.IntRange(1), help="At most.")


def _widths(text: str) -> list[int]:
    widths = [int(part) for part in text.split(",") if part]
    if not all(0 < width <= 2048 for width in widths) or len(widths) > 6:
        raise ValueError("give up to six widths from 1 to 2048, such as 8,16,32")
    return widths


def label_options(command: Command) -> Command:
    labels = "LABELS: polygons, a mask, or a red, green and black picture. Repeat for more."
    for option in (
        click.option("--wavelengths", help="Of cubes that do not state them, as in map."),
        click.option("--survey", "surveys", multiple=True, type=PATH, help="A reviewed survey."),
        click.option(
            "--flight", "flights", nargs=2, multiple=True, metavar="CUBE LABELS", help=labels
        ),
    ):
        command = option(command)
    return command


def method_options(command: Command) -> Command:
    for option in (
        click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True)),
        click.option("--patch", type=click.IntRange(16, 512), help="The side, in pixels."),
        epochs,
        click.option("--recipe", type=click.Choice(["default", "paper"]), help="How to train."),
        click.option("--widths", type=_widths, metavar="N,...", help="Default: the papers'."),
        click.option("--bands", metavar="NM-NM,...", help="Default: the drone paper's 60."),
        click.option("--polymers", is_flag=True, help="A class for each, in place of one for all."),
    ):
        command = option(command)
    return command


@model_commands.command()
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


@model_commands.command()
@model_file
@label_options
@click.option(
    "--network", type=click.Choice(NETWORKS), help="Default: fine-tune the shipped model."
)
@click.option("--preprocessing", type=click.Choice(PREPROCESSINGS), help="Default: the recipe's.")
@method_options
@click.option("--spectra", type=PATH, help="Without labels: measured spectra to simulate from.")
@click.option("--hold-out", is_flag=True, help="Leave out the specimens that evaluate tests on.")
@click.option("--steps", type=click.IntRange(25), help="Of simulated scenes.")
@click.option("--stem", type=_widths, metavar="N,...", help="Per-pixel layers before their U-Net.")
@seed
@device
@overwrite
@as_json
def train(**options: Any) -> None:
    """Train a model on labelled flights, or without any on simulated scenes.

    After an interruption, the same command goes on from the last epoch.
    """
    run(engine.train, **options)


@model_commands.command()
@surveys
@model_file
@click.option("--model", type=PATH, help="The one to start from. Default: the shipped model.")
@epochs
@seed
@device
@overwrite
@as_json
def improve(**options: Any) -> None:
    """Fine-tune the model on reviewed surveys, and say whether that has helped."""
    run(engine.improve, **options)


@model_commands.command()
@click.option("--out", required=True, type=PATH, metavar="FOLDER", help="To make, or to go on in.")
@label_options
@click.option("--networks", metavar="A,B", help=f"Any of: {', '.join(NETWORKS)}.")
@click.option("--preprocessing", metavar="A,B", help=f"Any of: {', '.join(PREPROCESSINGS)}.")
@method_options
@seed
@device
@as_json
def crossval(**options: Any) -> None:
    """Test methods on each flight in turn, after training on the others."""
    run(engine.crossval, **options)


@model_commands.command()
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
