"""What a crew says of each item: the rows of its file, joined to the pack that it was given."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from sqlite3 import Row as Record

from plastic_mapper.engine.crews.dates import read_dates
from plastic_mapper.engine.crews.packing import PACK_CODE_LENGTH
from plastic_mapper.engine.crews.sheets import Row, as_word
from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.surveys.items import item_id
from plastic_mapper.engine.surveys.survey import CODE_LETTERS, Survey
from plastic_mapper.paths import catalogue
from plastic_mapper.terms import LANGUAGES, OUTCOMES, STATUSES

_PACK_CODE = re.compile(rf"(?<![A-Za-z])[{CODE_LETTERS}]{{{PACK_CODE_LENGTH}}}(?![A-Za-z])")
_ITEM = re.compile(r"p?_?([0-9]{1,9})(?:_0)?")
_STOP = re.compile(r"(?:[a-z]+_?)?([0-9]{1,9})(?:_0)?")
_NO_OUTCOME = ("", "none", "n_a", "null")


@dataclass(frozen=True)
class Report:
    place: str
    outcome: str
    date: str | None
    note: str
    status: str
    is_of_stop: bool
    issued: Record | None
    """The item as it was when its pack was made, if the row is from a pack."""


@dataclass
class Reports:
    by_item: dict[str, list[Report]] = field(default_factory=lambda: defaultdict(list))
    unknown: list[str] = field(default_factory=list)


class Join:
    def __init__(self, survey: Survey, path: Path, pack: str | None) -> None:
        self._survey, self._path, self._given_pack = survey, path, pack
        self._code = survey.code
        self._item_ids = set(survey.select("SELECT item_id FROM items")["item_id"])
        self._issued: dict[str, dict[str, Record]] = defaultdict(dict)
        self._at_stop: dict[tuple[str, int], list[str]] = defaultdict(list)
        for each in survey.select("SELECT * FROM pack_items").rows:
            self._issued[each["pack"]][each["item_id"]] = each
            self._at_stop[each["pack"], each["stop"]].append(each["item_id"])

    def names_its_origin(self, rows: Sequence[Row]) -> bool:
        return any(row["survey"] or self._pack_of(row) for row in rows)

    def reports(self, rows: Sequence[Row]) -> Reports:
        dates = read_dates(self._path, {row["date"]: row.place for row in rows if row["date"]})
        reports = Reports()
        for row in rows:
            pack, outcome, status = self._pack_of(row), self._outcome(row), as_word(row["status"])
            if not (outcome or row["note"] or status in STATUSES[1:]):
                continue
            if not row["item"] and row["stop"]:
                pack = pack or self._only_pack()
            if not (item_ids := self._items_of(row, pack)):
                name = row["item"] or (row["stop"] and f"stop {row['stop']}") or "no item or stop"
                reports.unknown.append(f"{name} ({row.place})")
            for each in item_ids:
                issued = self._issued[pack][each] if pack else None
                facts = outcome, dates.get(row["date"]), row["note"], status
                reports.by_item[each].append(Report(row.place, *facts, not row["item"], issued))
        return reports

    def _items_of(self, row: Row, pack: str | None) -> list[str]:
        if row["item"]:
            number = _ITEM.fullmatch(as_word(row["item"]))
            named = [item_id(int(number[1])) if number else row["item"]]
        else:
            number = _STOP.fullmatch(as_word(row["stop"]))
            named = self._at_stop.get((pack, int(number[1])), []) if pack and number else []
        allowed = self._issued[pack] if pack else self._item_ids
        return [each for each in named if each in allowed and each in self._item_ids]

    def _outcome(self, row: Row) -> str:
        word = as_word(row["outcome"])
        if word in _NO_OUTCOME and (word or row["outcome"] in ("", "-")):
            return ""
        if outcome := _outcomes_by_spelling().get(word.replace("_", "")):
            return outcome
        raise InputError(
            self._path,
            f'{row.place}: "{row["outcome"]}" is no outcome',
            "Write collected, not found, not plastic or inaccessible, or leave it empty",
        )

    def _pack_of(self, row: Row) -> str | None:
        """Refuses the file if this row is from another survey."""
        found = (_PACK_CODE.search(text) for text in (row["stop"], row.title, self._path.stem))
        code = row["pack"] or self._given_pack or next((each[0] for each in found if each), "")
        code = code.strip().upper()
        if row["survey"] and row["survey"].upper() != self._code:
            raise self._foreign(f"it has the survey_id {row['survey']}, not {self._code}")
        if code and code not in self._issued:
            raise self._foreign(f"this one has issued no pack {code}")
        return code or None

    def _only_pack(self) -> str:
        if len(self._issued) == 1:
            return next(iter(self._issued))
        raise InputError(
            self._path,
            f"it names stops but no pack, and the survey has {', '.join(self._issued) or 'none'}",
            "Put the pack's code in the file's name or in a column named pack",
        )

    def _foreign(self, evidence: str) -> InputError:
        return InputError(
            self._path,
            f"it is from another survey than {self._survey.record['name']}: {evidence}",
            "Import it into the survey that it was made from",
        )


@cache
def _outcomes_by_spelling() -> dict[str, str]:
    """In English, and as the sheets of any other language print them."""
    spellings = {outcome: outcome for outcome in OUTCOMES}
    for language, outcome in product(LANGUAGES, OUTCOMES):
        spellings[catalogue(language)["plugin"][outcome.replace("_", " ")]] = outcome
    return {as_word(text).replace("_", ""): outcome for text, outcome in spellings.items()}
