"""The index of the published results says whose each folder is, so that a command opens only those that it needs."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from bench.api.result import Result
from bench.store.model_facts import ModelFacts
from bench.store.names import slug
from bench.store.recipes import SEED
from bench.store.rows import grouped

FILE = "index.json"
_EPOCH_OR_SETUP = re.compile(r"@ep\d+|( \([^()]*\))+$")


class Owner(BaseModel):
    """This describes the model whose results are in one folder."""

    names: list[str]
    """These are its name, its spec and its recipes, without seed or epoch."""
    baseline: bool


def index_text(results: Iterable[Result]) -> str:
    """Return the index of these results, with a line for each folder."""
    lines = []
    for folder, alike in sorted(grouped(results, lambda result: slug(result.model)).items()):
        stems = {_stem(name) for one in alike for name in (one.model, one.subject.spec, *one.subject.recipes) if name}
        owner = Owner(names=sorted(stems), baseline=any(one.subject.baseline for one in alike))
        lines.append(f" {json.dumps(folder)}: {owner.model_dump_json()}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def model_folders(published: Path, asked: Iterable[str], facts: Mapping[str, ModelFacts]) -> list[Path]:
    """Return the folders that may hold results of those models or recipes, whether named by spec or by title."""
    stems = {_stem(spec) for name in asked for spec in (name, *_titled(name, facts))}
    return _without(
        published, {folder for folder, owner in _owners(published).items() if stems.isdisjoint(owner.names)}
    )


def baseline_folders(published: Path) -> list[Path]:
    """Return the folders that may hold results of baselines."""
    return _without(published, {folder for folder, owner in _owners(published).items() if not owner.baseline})


def names(published: Path) -> set[str]:
    """Return the names of all published models and recipes."""
    return {name for owner in _owners(published).values() for name in owner.names}


def _without(published: Path, others: set[str]) -> list[Path]:
    # A folder that the index does not know is read, so an index that is out of date costs only time.
    return sorted(folder for folder in published.glob("*/") if folder.name not in others)


def _owners(published: Path) -> dict[str, Owner]:
    with suppress(OSError, ValueError):
        return TypeAdapter(dict[str, Owner]).validate_json((published / FILE).read_bytes())
    return {}


def _stem(name: str) -> str:
    return SEED.sub("", _EPOCH_OR_SETUP.sub("", name))


def _titled(name: str, facts: Mapping[str, ModelFacts]) -> list[str]:
    """Return the specs with the longest title that the name begins with."""
    fitting = {spec: len(one.name) for spec, one in facts.items() if name.startswith(one.name)}
    return [spec for spec, length in fitting.items() if length == max(fitting.values())]
