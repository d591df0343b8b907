"""Figures as data URIs. No text of the user's goes into one."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from plastic_mapper.engine.outputs.layers import Layer

INK = "#1f4e79"
CLEANUP = "#009e73"
_MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "jpeg": "image/jpeg"}


def data_uri(figure: Figure, kind: str) -> str:
    file = BytesIO()
    figure.savefig(file, format=kind, metadata={"Creator": None} if kind == "svg" else None)
    return f"data:{_MEDIA_TYPES[kind]};base64,{b64encode(file.getvalue()).decode()}"


def hex_colour(colour: Sequence[int]) -> str:
    return f"#{bytes(colour).hex()}"


def bars(values: Mapping[str, int], colours: Sequence[str] | str = INK) -> str:
    figure = Figure((3.5, 1.7), layout="constrained")
    axes = _plain(figure.subplots())
    drawn = axes.barh(list(values), list(values.values()), color=colours, ec="#333", lw=0.4)
    axes.bar_label(drawn, fmt="{:,.0f}", padding=3, fontsize=8)
    axes.invert_yaxis()
    axes.set(xticks=[], xlim=(0, 1.15 * max(*values.values(), 1)))
    axes.spines["bottom"].set_visible(False)
    return data_uri(figure, "svg")


def over_time(series: Layer, cleanups: Sequence[str]) -> str:
    figure = Figure((3.6, 2.1), layout="constrained")
    days = series.fields["date"].astype("datetime64[D]")
    measures = {"items_per_ha": "Items per ha", "plastic_m2": "Plastic (m²)"}
    for axes, (key, label) in zip(figure.subplots(2, sharex=True), measures.items(), strict=True):
        _plain(axes).plot(days, series.fields[key], "o-", color=INK, ms=3.5, lw=1.2, clip_on=False)
        for day in np.array(cleanups, "datetime64[D]"):
            axes.axvline(day, color=CLEANUP, ls="--", lw=1)
        axes.set_ylabel(label, fontsize=8)
        axes.set_ylim(0, 1.15 * (series.fields[key].max() or 1))
        axes.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, show_offset=False))
    figure.align_ylabels()
    return data_uri(figure, "svg")


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8, length=2)
    return axes
