"""The `plastic-mapper` command."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from plastic_mapper.engine.cli.commands import commands


def main(arguments: Sequence[str] | None = None) -> None:
    # Loading torch makes a million objects, which the collector would search again and again.
    gc.set_threshold(200_000)
    # Else torch's large arrays are faulted in page by page. It warns where there are no huge pages.
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    try:
        commands(arguments, prog_name="plastic-mapper")
    except SystemExit as end:
        # All files are closed by now, and taking those objects apart takes a quarter of a second.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(end.code if isinstance(end.code, int) else 1)
