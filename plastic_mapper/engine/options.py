"""Options that several commands share."""

import datetime

from plastic_mapper.engine.errors import InputError


def iso_date(date: datetime.date | str | None) -> str | None:
    try:
        return datetime.datetime.fromisoformat(str(date)).date().isoformat() if date else None
    except ValueError:
        raise InputError(
            f"--date {date}", "it is not year-month-day", "Write it as in 2026-05-31"
        ) from None
