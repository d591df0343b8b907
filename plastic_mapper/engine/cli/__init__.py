"""The `plastic-mapper` command."""

from plastic_mapper.engine.cli.commands import main

__all__ = ["main"]
