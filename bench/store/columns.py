"""These columns say who was tested and how. The table of scores has them all, and that of trials those it needs."""

from collections.abc import Mapping, Sequence

from bench.api.model import REVISION
from bench.api.result import Result
from bench.store.model_facts import ModelFacts
from bench.store.recipes import recipes_of
from bench.store.rows import grouped

Cells = dict[str, str | int | float | None]
_PROTOCOL = ("task_version", "stimuli", "human", "data", "seed", "quick", "budget", "options", "style")
_SETUP = ("weights", "network", "pool", "size", "mean", "std", "precision", "decision", "distance")


def conditions_of(result: Result) -> Cells:
    subject, setup, protocol = result.subject, result.setup, result.protocol
    return {
        "epoch": subject.epoch,
        "weights": subject.weights[:12],
        "network": setup.network or "",
        "layer": setup.layer or "default",
        "pool": setup.pool if setup.layer else "",
        "depth": subject.depth,
        "features": subject.details.get("features", ""),
        "size": setup.size,
        "mean": " ".join(f"{value:g}" for value in setup.mean or ()),
        "std": " ".join(f"{value:g}" for value in setup.std or ()),
        "precision": setup.precision,
        "decision": setup.decision,
        "task_version": protocol.task_version,
        "stimuli": protocol.stimuli[:12],
        "human": (protocol.human or "default")[:12],
        "groups": ", ".join(result.groups),
        "seed": protocol.seed,
        "quick": protocol.quick,
        "budget": protocol.budget,
        "options": " ".join(f"{key}={value}" for key, value in protocol.options.items()),
        "reference": result.reference or "",
        "recipe": "",
        "run": "",
        "style": protocol.style or "original",
        "distance": setup.distance,
        "parameters": subject.parameters,
        "data": (protocol.data or "")[:12],
        "revision": subject.details.get(REVISION, ""),
    }


def facts_of(result: Result, facts: Mapping[str, ModelFacts]) -> Cells:
    """Return what `models.toml` says of a result's model, or else of its series or recipe."""
    subject = result.subject
    names = (result.model, subject.series or "", *recipes_of(result))
    known = next((facts[name] for name in names if name in facts), None)
    return {
        "architecture": known.architecture if known else "",
        "objective": known.objective if known else "",
        "dataset": known.dataset if known else "",
    }


def telling_columns(results: Sequence[Result]) -> list[Cells]:
    """Return each result's model, task and layer, and whatever else it takes to tell the results' trials apart."""
    rows = [{"model": one.model, "task": one.task, **conditions_of(one), "key": one.key[:12]} for one in results]
    names = ["model", "task", "layer"]
    names += [name for name in _PROTOCOL if _differs(rows, name, within=["task"])]
    for name in (*_SETUP, "key"):
        names += [name] if _differs(rows, name, within=names) else []
    return [{name: row[name] for name in names} for row in rows]


def _differs(rows: Sequence[Cells], name: str, *, within: Sequence[str]) -> bool:
    alike = grouped(rows, lambda row: tuple(row[known] for known in within)).values()
    return any(len({row[name] for row in some}) > 1 for some in alike)
