"""Dates as people and spreadsheets write them."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path

from dateutil import parser

from plastic_mapper.engine.errors import InputError

_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_YEARS = range(2000, 2100)
_REMEDY = "Write dates as year-month-day, as in 2026-05-31"


def read_dates(path: Path, places: Mapping[str, str]) -> dict[str, str]:
    """The ISO date for each text. `places` says where in the file each one stands.

    01/02/2026 is read only if other dates of the file show which comes first.
    """
    readings = {text: _readings(text) for text in places}
    for text, own in readings.items():
        if not any(own):
            raise InputError(path, f'{places[text]}: "{text}" is no date', _REMEDY)
    orders = [order for order in (0, 1) if all(own[order] for own in readings.values())] or [0, 1]
    dates = {}
    for text, own in readings.items():
        first, *others = sorted({day for order in orders if (day := own[order])})
        if others:
            cause = f'{places[text]}: "{text}" could be {first} or {others[0]}'
            raise InputError(path, cause, _REMEDY)
        dates[text] = first.isoformat()
    return dates


def _readings(text: str) -> tuple[datetime.date | None, datetime.date | None]:
    """With the day first, and with the month first."""
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
        day = _plausible(_SPREADSHEET_EPOCH + datetime.timedelta(int(text[:5])))
        return day, day
    if numbers := re.match(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b", text):
        first, second, year = (int(numbers[group]) for group in (1, 3, 4))
        day_first = _date(year, second, first)
        # Nobody who writes dots puts the month first.
        return day_first, day_first if numbers[2] == "." else _date(year, first, second)
    try:
        # A date that lacks a part takes it from the default, and so differs between these two.
        days = {
            parser.parse(text, default=datetime.datetime(n, n, n), ignoretz=True).date()
            for n in (1, 3)
        }
    except (ValueError, OverflowError):
        return None, None
    day = _plausible(days.pop()) if len(days) == 1 else None
    return day, day


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return _plausible(datetime.date(year + 2000 if year < 100 else year, month, day))
    except ValueError:
        return None


def _plausible(day: datetime.date) -> datetime.date | None:
    return day if day.year in _YEARS else None
