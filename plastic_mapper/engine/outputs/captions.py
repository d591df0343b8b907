"""A feature's values as text, for formats that show a line or two."""

import re

import numpy as np

from plastic_mapper.engine.arrays import Array
from plastic_mapper.engine.outputs.layers import Layer

_PHRASES = {
    "change": "{}",
    "detail": "{}",
    "pack": "pack {}",
    "items": "items: {}",
    "polymer": "{}",
    "polymers": "{}",
    "length_m": "{:.2f} m long",
    "area_m2": "{:.3f} m2",
    "outcome": "{}",
    "remark": "{}",
    "note": "{}",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def plain_values(values: Array) -> list[object]:
    """Python's own types, with None for what is missing."""
    if values.dtype.kind == "f":
        return np.where(np.isnan(values), None, values.round(8)).tolist()  # type: ignore[call-overload]
    return values.tolist()


def printable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def captions(layer: Layer) -> list[str]:
    columns = [
        [phrase.format(value) if value else "" for value in plain_values(layer.fields[name])]
        for name, phrase in _PHRASES.items()
        if name in layer.fields
    ]
    return [printable(", ".join(filter(None, row))) for row in zip(*columns, strict=True)]
