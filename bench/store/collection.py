"""Stored results are one collection, in which every command finds a model or a recipe by the same rules."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from bench.api.errors import UsageError, nearest
from bench.api.result import Result
from bench.api.spec import numbers_in
from bench.store.entries import run_of
from bench.store.model_facts import ModelFacts
from bench.store.protocols import by_protocol
from bench.store.recipes import ALL_SEEDS, SEED, at_epoch, recipe_names, recipe_rows, seed_of, seeds_of
from bench.store.rows import Row, grouped, model_rows

_NAME = re.compile(r"(?P<before>.*?)(@ep(?P<epoch>\d+)(?P<after>#\S*)?)?(?P<setup> \([^()]*\))?")


@dataclass(frozen=True)
class Named:
    """These are the rows that a name stands for under one protocol: all layers and set-ups of a model or a recipe."""

    name: str
    rows: list[Row]

    @property
    def row(self) -> Row | None:
        """Return the row with exactly that name, or else the default set-up, or else the only one."""
        rows = [row for row in self.rows if row.name == self.name] or self.rows
        rows = [row for row in rows if not row.conditions] or [row for row in rows if not row.layer] or rows
        return self._only(rows, [row.name for row in rows])

    @property
    def network(self) -> Row | None:
        """Return the output's row of the one network that the name stands for, or else one of its layers'."""
        by_network = grouped(self.rows, lambda row: row.network)
        networks = [min(rows, key=lambda row: bool(row.layer)) for rows in by_network.values()]
        networks = [row for row in networks if row.layers] or networks
        networks = [row for row in networks if self.name == row.curve_title or not row.conditions] or networks
        return self._only(networks, [row.curve_title for row in networks])

    def _only(self, rows: Sequence[Row], names: Sequence[str]) -> Row | None:
        if len(rows) > 1:
            raise UsageError(f"'{self.name}' may be {' or '.join(map(repr, names))}. Give one of those names.")
        return rows[0] if rows else None


@dataclass(frozen=True)
class Collection:
    results: Sequence[Result]
    user_keys: set[str] = field(default_factory=set)
    """These are the keys of the user's own results."""
    facts: Mapping[str, ModelFacts] = field(default_factory=dict)
    paths: Mapping[str, Path] = field(default_factory=dict)
    """This gives each result's file, by its key."""
    published: Sequence[str] = ()
    """These names are suggested for a misspelt one, though their results may not have been read."""
    unchosen: Sequence[Result] = ()
    """These results were read too, but are of other people than the options name."""

    @cached_property
    def protocols(self) -> list[tuple[str, list[Row]]]:
        """Return the rows under each protocol, with its description. The default protocol comes first."""
        return [(label, model_rows(results, self.facts)) for label, results in by_protocol(self.results)]

    def find(self, names: Sequence[str]) -> list[tuple[str, list[Named]]]:
        """Return what the names stand for, under each protocol that has results of them all."""
        shared = zip(self.protocols, *map(self._find, names), strict=True)
        return [(label, named) for (label, _), *named in shared if all(one.rows for one in named)]

    def runs(self, recipe: str) -> list[Result]:
        """Return all results of a recipe's runs, or of the seeds that a name such as `net#seed=0-4` asks for."""
        if named := [result for result in self.results if recipe in result.subject.recipes]:
            return named
        if not (asked := SEED.search(recipe)) or asked["seeds"].isdecimal():
            return []
        every_seed = SEED.sub("", recipe) + ALL_SEEDS
        results = [result for result in self.results if seeds_of(result) == every_seed]
        if asked["seeds"] == "all" or not results:
            return results
        seeds = numbers_in(asked["seeds"], "#seed")
        if missing := sorted(set(seeds) - set(map(seed_of, results))):
            raise UsageError(f"{recipe} has no results for the seed(s) {', '.join(map(str, missing))}.")
        return [result for result in results if seed_of(result) in seeds]

    def _find(self, name: str) -> list[Named]:
        parts = _NAME.fullmatch(self._spec_of(name))
        assert parts is not None
        if members := self.runs(name):
            return self._find_recipe(name, members, None, "")
        if members := self.runs(recipe := parts["before"] + (parts["after"] or "")):
            epoch = int(parts["epoch"]) if parts["epoch"] else None
            return self._find_recipe(recipe, members, epoch, parts["setup"] or "")
        named = [Named(name, [row for row in rows if name in row.names]) for _, rows in self.protocols]
        if not any(one.rows for one in named):
            known = recipe_names(self.results).union(*(row.names for _, rows in self.protocols for row in rows))
            known |= {*self.published, *(facts.name for facts in self.facts.values())} - {name}
            raise UsageError(f"There is no result of '{name}'.{nearest(name, known)} Give its name as the board does.")
        return named

    def _spec_of(self, name: str) -> str:
        """Return a name with a recipe's title, such as "Small nets, epoch 3", in the form that commands give it."""
        for recipe, facts in self.facts.items():
            if titled := re.fullmatch(rf"{re.escape(facts.name)}(, epoch (\d+))?( \([^()]*\))?", name):
                return at_epoch(recipe, int(titled[2]) if titled[2] else None) + (titled[3] or "")
        return name

    def _find_recipe(self, recipe: str, members: Sequence[Result], asked: int | None, setup: str) -> list[Named]:
        epoch, runs = _chosen_epoch(recipe, members, asked), {run_of(result) for result in members}
        name = at_epoch(recipe, epoch) + setup
        wanted = {id(result) for result in members if result.subject.epoch == epoch}
        rows_under = {label: [row for row in rows if id(row.first) in wanted] for label, rows in self.protocols}
        named = [self._as_means(recipe, rows, runs, name) for rows in rows_under.values()]
        if not any(one.rows for one in named):
            named = [_as_one_model(recipe, rows, len(runs), setup) for rows in rows_under.values()]
        if not any(one.rows for one in named):
            stored = (
                f"{row.name} on {', '.join(row.results)}" + (f" under {label}" if label else "")
                for label, rows in rows_under.items()
                for row in rows
            )
            raise UsageError(
                f"No two runs of {name} have the same tasks at one layer, size and protocol, and runs that differ in "
                f"those are never averaged. There are results of: {'; '.join(islice(stored, 12))}."
            )
        return named

    def _as_means(self, recipe: str, rows: Sequence[Row], runs: set[tuple[str, str]], name: str) -> Named:
        """Return the means that go by a name, each with a note about the recipe's runs that are not among its own."""
        means = [mean for mean in recipe_rows(recipe, rows, self.facts) if name in mean.names]
        for mean in means:
            for run, _ in sorted(runs - {run_of(row.first) for row in rows if row.setup == mean.setup}):
                mean.notes.append(f"{run} is left out, since it has no result under this protocol and set-up.")
        return Named(name, means)


def _chosen_epoch(recipe: str, members: Sequence[Result], asked: int | None) -> int | None:
    """Return the epoch that was asked for, or else the last that all runs have. A run that lacks it is named."""
    if asked is None and any(result.subject.epoch is None for result in members):
        return None
    epochs = {
        run: {result.subject.epoch for result in results if result.subject.epoch is not None}
        for run, results in grouped(members, run_of).items()
    }
    shared = set.intersection(*epochs.values())
    epoch = max(shared or set.union(*epochs.values())) if asked is None else asked
    if lacking := [name for (name, _), scored in epochs.items() if epoch not in scored]:
        hint = f" All runs have the epoch(s) {', '.join(map(str, sorted(shared)))}." if shared else ""
        raise UsageError(f"In {recipe}, there is no result at epoch {epoch} of {', '.join(lacking)}.{hint}")
    return epoch


def _as_one_model(recipe: str, rows: Sequence[Row], runs: int, setup: str) -> Named:
    """Return a recipe's rows as those of a model, if all its runs are one set of weights."""
    copies = grouped(rows, lambda row: (row.setup, frozenset(row.results))).values()
    if not rows or max(map(len, copies)) < runs:
        return Named(recipe, [])
    first = max(copies, key=len)[0].first
    weights = first.model, first.subject.weights
    note = f"{recipe} has only one run, {first.model}, which is no recipe: it is taken as one set of weights."
    kept = [replace(row, notes=[note]) for row in rows if (row.first.model, row.info.weights) == weights]
    return Named(first.model + setup, [row for row in kept if not setup or row.name.endswith(setup)])
