"""Running one engine function for a program (JSON lines) or for a person (a bar and tables)."""

import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.reporting import Reporter, Result

BAD_INPUT = 2


class JsonLines(Reporter):
    def __init__(self) -> None:
        self._permille = -1

    def progress(self, done: int, total: int) -> None:
        if (permille := 1000 * done // max(total, 1)) != self._permille:
            self._permille = permille
            emit("progress", done=done, total=total)

    def device(self, name: str) -> None:
        emit("device", name=name)

    def warning(self, message: str) -> None:
        emit("warning", message=message)

    def row(self, table: str, facts: Result) -> None:
        emit(table, **facts)

    def staging(self, folder: Path) -> None:
        emit("staging", folder=str(folder))


def emit(event: str, /, **fields: object) -> None:
    print(json.dumps({"event": event, **fields}), flush=True)


def run(function: Callable[..., Result], as_json: bool, **options: Any) -> None:
    """Options that the user left out keep the function's defaults."""
    given = {key: value for key, value in options.items() if value is not None}
    # Unwinding, as Ctrl+C does, removes the staging folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if as_json:
            emit("result", **function(reporter=JsonLines(), **given))
        else:
            from plastic_mapper.engine.cli import console

            with console.ProgressBar() as bar:
                result = function(reporter=bar, **given)
            console.show(function.__name__, result, bar.rows)
    except InputError as error:
        if as_json:
            emit("error", kind=type(error).__name__, message=str(error))
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
