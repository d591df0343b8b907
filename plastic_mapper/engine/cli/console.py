"""Progress and results for a person at a terminal."""

from textwrap import indent
from typing import Self

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from plastic_mapper.engine.reporting import Reporter, Result
from plastic_mapper.terms import POLYMER_LABELS, POLYMERS, SIZE_CLASSES

_TOTALS = {
    "items": "Items",
    "plastic_m2": "Plastic (m²)",
    "assessed_m2": "Assessed (m²)",
    "not_assessed_m2": "Not assessed (m²)",
    "cover_percent": "Cover (%)",
    "items_per_ha": "Items per hectare",
}
_GROUPS = (
    {polymer: polymer for polymer in POLYMER_LABELS},
    dict(zip(SIZE_CLASSES, ("up to 2.5 cm", "2.5 to 50 cm", "over 50 cm"), strict=True)),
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


def show(result: Result) -> None:
    console = _console()
    if "verdict" in result:
        console.print(f"{result['report']}\n\nVerdict: {result['verdict']}")
    elif "plastic_m2" in result and "survey" in result:
        _show_statistics(console, result)
    elif "specimens_unseen" in result:
        _show_scores(console, result)
    else:
        for key, value in result.items():
            console.print(f"{key.replace('_', ' ').capitalize()}: {_text(value)}")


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
    if "device" in result:
        console.print(f"Device: {result['device']}")
    console.print(f"Survey: {result['survey']}")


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
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return "-" if value is None else str(value)
