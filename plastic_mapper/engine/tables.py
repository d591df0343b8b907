"""Columns of numbers from text files as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plastic_mapper.engine.arrays import Floats
from plastic_mapper.engine.errors import InputError, require_file

MAX_BYTES = 5_000_000
_NUMBER = re.compile(r"\s*([-+]?[\d.,]*\d[.,]?(?:e[-+]?\d+)?)\s*(?:nm|[uµμ]m)?\s*", re.IGNORECASE)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'](?=\d{3}(?!\d))")


def read_text(path: Path) -> str:
    require_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, "it is over 5 MB", "Give a header or a short table of numbers")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def parse_number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma and perhaps a unit of length."""
    match = _NUMBER.fullmatch(_THOUSANDS_SPACE.sub("", cell))
    if not match:
        return None
    digits = match[1]
    if "," in digits and "." in digits:
        digits = digits.replace(min(",.", key=digits.index), "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return None


def readings(text: str) -> Iterator[list[Floats]]:
    """The numeric columns under each separator that gives any, the likeliest first.

    Whether a comma parts two cells or two halves of a number shows only in what the numbers must
    mean, so the caller takes the first reading that makes sense.
    """
    lines = [line.strip("\ufeff") for line in text.splitlines()]
    # Only a CSV quotes its cells, and there a comma outside the quotes parts them.
    for separator in (";", "\t", ",", None) if ',"' in text else (";", "\t", None, ","):
        if separator and separator not in text:
            continue
        rows = csv.reader(lines, delimiter=separator) if separator else map(_split_at_spaces, lines)
        try:
            numbers = [_numbers_in(row) for row in rows]
        except csv.Error:
            continue
        if columns := _columns([row for row in numbers if row]):
            yield columns


def _split_at_spaces(line: str) -> list[str]:
    """Beside a decimal point, a comma is no part of a number."""
    return (line.replace(",", " ") if "." in line else line).split()


def _numbers_in(row: list[str]) -> dict[int, float]:
    parsed = (parse_number(cell.rstrip(",;")) for cell in row)
    return {position: number for position, number in enumerate(parsed) if number is not None}


def _columns(rows: list[dict[int, float]]) -> list[Floats]:
    """Titles and notes fill other cells than the table does, and are left out."""
    if not rows:
        return []
    layouts = [tuple(row) for row in rows]
    usual = max(set(layouts), key=lambda layout: (layouts.count(layout), len(layout), layout))
    table = np.array([[row[key] for key in usual] for row in rows if row.keys() >= set(usual)])
    return list(table.T if len(table) >= len(usual) else table)
