"""Options that several commands share."""

import datetime
import math

from plastic_mapper.engine.errors import InputError


def iso_date(date: datetime.date | str | None) -> str | None:
    try:
        return datetime.datetime.fromisoformat(str(date)).date().isoformat() if date else None
    except ValueError:
        raise InputError(
            f"--date {date}", "it is not year-month-day", "Write it as in 2026-05-31"
        ) from None


def positive(option: str, metres: float | None) -> float | None:
    if metres is not None and not 0 < metres < math.inf:
        raise InputError(f"{option} {metres:g}", "it is no size", "Give metres, more than 0")
    return metres
