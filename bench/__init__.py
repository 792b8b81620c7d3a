"""MathSense Bench: how human-like is a vision model's sense of geometry and number?

Names load on first use, so that `import bench` and `bench --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.api.errors import BenchError as BenchError
    from bench.api.errors import UsageError as UsageError
    from bench.api.hooks import Suite as Suite
    from bench.api.hooks import Trainer as Trainer
    from bench.api.hooks import hookimpl as hookimpl
    from bench.api.measures import Measure as Measure
    from bench.api.measures import MeasureInfo as MeasureInfo
    from bench.api.model import Decision as Decision
    from bench.api.model import Encoder as Encoder
    from bench.api.model import Model as Model
    from bench.api.model import ModelFamily as ModelFamily
    from bench.api.model import Network as Network
    from bench.api.result import Result as Result
    from bench.api.spec import Spec as Spec
    from bench.api.stimuli import Stimuli as Stimuli
    from bench.api.subject import Subject as Subject
    from bench.api.task import AgeCurve as AgeCurve
    from bench.api.task import Score as Score
    from bench.api.task import Settings as Settings
    from bench.api.task import Task as Task
    from bench.engine.library import embed as embed
    from bench.engine.library import resolve as resolve
    from bench.engine.library import run as run
    from bench.store.results import Results as Results
    from bench.store.results import load_results as load_results

_HOMES = {
    "bench.api.errors": ("BenchError", "UsageError"),
    "bench.api.hooks": ("Suite", "Trainer", "hookimpl"),
    "bench.api.measures": ("Measure", "MeasureInfo"),
    "bench.api.model": ("Decision", "Encoder", "Model", "ModelFamily", "Network"),
    "bench.api.result": ("Result",),
    "bench.api.spec": ("Spec",),
    "bench.api.stimuli": ("Stimuli",),
    "bench.api.subject": ("Subject",),
    "bench.api.task": ("AgeCurve", "Score", "Settings", "Task"),
    "bench.engine.library": ("embed", "resolve", "run"),
    "bench.store.results": ("Results", "load_results"),
}


def __dir__() -> list[str]:
    return sorted(name for names in _HOMES.values() for name in names)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
