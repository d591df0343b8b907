"""How a running job tells its caller what is going on."""

from pathlib import Path

Result = dict[str, str | int | float | None]


class Reporter:
    """Ignores everything. Override what you want to hear."""

    def progress(self, done: int, total: int) -> None:
        """`done` of `total` equal steps are finished."""

    def device(self, name: str) -> None:
        """The job computes on this processor."""

    def warning(self, message: str) -> None:
        """The job goes on, but the user should know this."""

    def row(self, table: str, facts: Result) -> None:
        """One row of a table, such as `cube`, `zone` or `epoch`."""

    def staging(self, folder: Path) -> None:
        """The job is about to fill this folder. Whoever kills the job should remove it."""


SILENT = Reporter()
