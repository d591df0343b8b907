"""Progress and results for a person at a terminal."""

from collections.abc import Iterable
from textwrap import indent
from typing import Self

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from plastic_mapper.engine.reporting import Reporter, Result
from plastic_mapper.terms import POLYMER_LABELS, POLYMERS, SIZE_CLASS_LABELS

_TOTALS = {
    "items": "Items",
    "plastic_m2": "Plastic (m²)",
    "assessed_m2": "Assessed (m²)",
    "not_assessed_m2": "Not assessed (m²)",
    "cover_percent": "Cover (%)",
    "items_per_ha": "Items per hectare",
    "smallest_m": "Smallest seen (m)",
}
_AFTER_THE_TOTALS = ("items_in_zones", "items_per_100m", "device", "survey", "file", "report")
_BALANCE = {
    "Before": ("items_before", "plastic_m2_before"),
    "+ new": ("new", "new_m2"),
    "- no longer detected": ("gone", "gone_m2"),
    "+ split, merged, measured anew": ("recounted", "recounted_m2"),
    "After": ("items_after", "plastic_m2_after"),
}
_OF_A_COMPARISON = ["persisting", "removed", "not_comparable", "common_m2", "alignment"]
_OF_A_COMPARISON += ["shift_m", "rotation_deg", "residual_m", "folder"]
_SCORES = ["dice", "dice_sd", "iou", "kappa", "weights"]
_DENSITIES = ["items", "plastic_m2", "items_per_ha", "items_per_100m"]
# The title, the most rows to show, and the columns.
_ROWS: dict[str, tuple[str, int | None, list[str]]] = {
    "zone": ("Zones, hotspots first", 20, ["rank", "zone", *_DENSITIES, "unassessed_percent"]),
    "survey": ("On the common ground", None, ["date", "survey", *_DENSITIES, "collected"]),
    "method": ("Plastic on unseen flights", None, ["network", "preprocessing", *_SCORES]),
    "spot": ("Where litter keeps returning", 5, ["spot", "times", "of", "new_items"]),
}
_GROUPS = (
    {polymer: polymer for polymer in POLYMER_LABELS},
    SIZE_CLASS_LABELS,
    {"confirmed": "confirmed", "unreviewed": "unreviewed", "needs_look": "  needing a look"},
    {name: name.replace("_", " ") for name in ("collected", "remaining")}
    | {"not_found": "  not found", "inaccessible": "  inaccessible"},
)


def _console(*, stderr: bool = False) -> Console:
    # Names and paths are the user's text, not markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


class ProgressBar(Reporter):
    def __init__(self) -> None:
        self._console = _console(stderr=True)
        self._bar = Progress(
            console=self._console, transient=True, disable=not self._console.is_terminal
        )
        self._task = self._bar.add_task("Working", total=None)
        self.rows: dict[str, list[Result]] = {}

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def progress(self, done: int, total: int) -> None:
        self._bar.update(self._task, completed=done, total=total)

    def device(self, name: str) -> None:
        self._bar.update(self._task, description=f"Working on the {name}")

    def warning(self, message: str) -> None:
        self._console.print(f"Warning: {message}", style="yellow")

    def row(self, table: str, facts: Result) -> None:
        self.rows.setdefault(table, []).append(facts)
        if table == "epoch":
            figures = (f"{key.replace('_', ' ')} {_text(value)}" for key, value in facts.items())
            self._console.print(", ".join(figures))


def show(function: str, result: Result, rows: dict[str, list[Result]]) -> None:
    console = _console()
    if function == "check":
        console.print(f"{result['report']}\n\nVerdict: {result['verdict']}")
    elif function in ("map_cubes", "stats", "returns", "demo"):
        _show_statistics(console, result)
    elif function == "evaluate":
        _show_scores(console, result)
    elif function == "compare":
        _show_balance(console, result)
    else:
        _show_values(console, result, [key for key in result if key != "cautions"])
    for table in _ROWS:
        if table in rows:
            _show_rows(console, table, rows[table])


def _show_values(console: Console, result: Result, keys: Iterable[str]) -> None:
    for key in keys:
        if result.get(key) is not None:
            console.print(f"{key.replace('_', ' ').capitalize()}: {_text(result[key])}")


def _show_rows(console: Console, name: str, rows: list[Result]) -> None:
    title, longest, keys = _ROWS[name]
    keys = [key for key in keys if key in rows[0]]
    table = Table(*(key.replace("_", " ") for key in keys), title=title, box=box.SIMPLE_HEAD)
    for row in rows[:longest]:
        table.add_row(*(_text(row[key]) for key in keys))
    if longest and len(rows) > longest:
        table.caption = f"The first {longest} of {len(rows):,}"
    console.print(table)


def _show_balance(console: Console, result: Result) -> None:
    console.print(f"From {result['before']} to {result['after']}", style="bold")
    table = Table("", "Items", "m²", box=box.SIMPLE_HEAD)
    for label, keys in _BALANCE.items():
        if result[keys[0]] is not None:
            table.add_row(label, *(_text(result[key]) for key in keys))
    console.print(table)
    _show_values(console, result, _OF_A_COMPARISON)


def _show_statistics(console: Console, result: Result) -> None:
    console.print(f"{result['name']}, {result['date'] or 'date unknown'}\n", style="bold")
    for key, label in _TOTALS.items():
        console.print(f"  {label:<20}{_text(result[key]):>12}")
    table = Table("", box=box.SIMPLE_HEAD)
    table.add_column("Items", justify="right")
    table.add_column("m²", justify="right")
    for group in _GROUPS:
        for key, label in group.items():
            table.add_row(label, _text(result[f"items_{key}"]), _text(result[f"plastic_m2_{key}"]))
        table.add_row()
    console.print(table)
    if "updated" in result:
        console.print(f"Items updated from the crew's file: {result['updated']}")
        for key, title in ("unknown_list", "Unknown ids"), ("conflict_list", "Conflicts"):
            if result[key]:
                console.print(f"{title}:\n{indent(str(result[key]), '  ')}", style="yellow")
    _show_values(console, result, _AFTER_THE_TOTALS)


def _show_scores(console: Console, result: Result) -> None:
    console.width = max(console.width, 130)
    console.print(f"Simulated scores, from {result['scenes']} scenes in each condition")
    columns: dict[str, dict[str, str]] = {}
    for key, value in result.items():
        column, _, row = key.rpartition(".")
        if column:
            columns.setdefault(column, {})[row] = _text(value)
    for is_polymer in False, True:
        own = {name: rows for name, rows in columns.items() if (name in POLYMERS) == is_polymer}
        table = Table("", *own, box=box.MARKDOWN)
        for row in next(iter(own.values())):
            table.add_row(row.replace("_", " "), *(rows[row] for rows in own.values()))
        console.print(table)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{round(value, 7):.4g}"
    return "-" if value is None else str(value)
