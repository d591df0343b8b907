"""The engine. Each command is one function here; its libraries load when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

from plastic_mapper.engine.errors import InputError
from plastic_mapper.engine.reporting import Reporter

if TYPE_CHECKING:
    from plastic_mapper.engine.analysis.comparing import compare
    from plastic_mapper.engine.analysis.statistics import stats
    from plastic_mapper.engine.analysis.trend import trend
    from plastic_mapper.engine.crews.packing import pack
    from plastic_mapper.engine.crews.returns import returns
    from plastic_mapper.engine.demonstration import demo
    from plastic_mapper.engine.diagnosis import doctor
    from plastic_mapper.engine.evaluation.job import evaluate
    from plastic_mapper.engine.learning.crossval import crossval
    from plastic_mapper.engine.learning.improving import improve
    from plastic_mapper.engine.learning.job import train
    from plastic_mapper.engine.mapping.checking import check
    from plastic_mapper.engine.mapping.job import map_cubes
    from plastic_mapper.engine.outputs.exporting import export
    from plastic_mapper.engine.reports.job import report
    from plastic_mapper.engine.surveys.shifting import shift
    from plastic_mapper.engine.training.beach import simulate

__all__ = [
    "InputError",
    "Reporter",
    "check",
    "compare",
    "crossval",
    "demo",
    "doctor",
    "evaluate",
    "export",
    "improve",
    "map_cubes",
    "pack",
    "report",
    "returns",
    "shift",
    "simulate",
    "stats",
    "train",
    "trend",
]

_MODULES = {
    "check": "mapping.checking",
    "compare": "analysis.comparing",
    "crossval": "learning.crossval",
    "demo": "demonstration",
    "doctor": "diagnosis",
    "evaluate": "evaluation.job",
    "export": "outputs.exporting",
    "improve": "learning.improving",
    "map_cubes": "mapping.job",
    "pack": "crews.packing",
    "report": "reports.job",
    "returns": "crews.returns",
    "shift": "surveys.shifting",
    "simulate": "training.beach",
    "stats": "analysis.statistics",
    "train": "learning.job",
    "trend": "analysis.trend",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
