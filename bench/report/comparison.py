"""`bench compare` gives the paired difference between two headlines, and says where else it holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from bench.api.errors import UsageError
from bench.api.measures import Measure
from bench.report.text import difference_numbers, listed, number, spelt
from bench.store import entries, scores
from bench.store.collection import Collection, Named
from bench.store.entries import OVERALL
from bench.store.protocols import CHOOSE_PEOPLE, how_to_add_layers, other_people, preferred, protocol_changes
from bench.store.rows import Row, grouped

BEST_LAYERS = "best layers"


@dataclass(frozen=True, kw_only=True)
class GroupDifference:
    """This says how much more like one group of people a model is than like another."""

    model: str
    groups: tuple[str, str]
    """The group that it matches better comes first."""
    measure: str
    values: tuple[float, float]
    is_like_first: bool
    """This says whether the match with that first group is itself reliably above 0."""
    difference: Measure
    """Its interval is wide enough for all pairs of groups to hold together."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    first: str
    second: str
    task: str
    """This is a task's name, or `overall`."""
    measure: str
    values: tuple[float | None, float | None]
    difference: Measure
    """This is the first less the second."""
    runs: tuple[int, int]
    layers: tuple[str, str] | None
    """Under `--layer best`, these are the layers that were chosen for the two."""
    task_version: str | None
    reference: str | None
    protocol: str
    """This says how the results differ from the default protocol, if they do."""
    resampled: str
    elsewhere: Mapping[str, Measure]
    """This is the same difference in each other style, and at the best layers, where those are stored for both."""
    groups: Sequence[GroupDifference]
    caution: str
    other_people: Sequence[str] = ()
    """There are also results on this task against these people, which other options choose."""

    @property
    def sentence(self) -> str:
        if self.task == OVERALL:
            where = "Overall (the mean of the headlines"
        else:
            where = f"On {self.task} (version {self.task_version}, {self.measure}"
            where += f" against {self.reference}" if self.reference else ""
        where += f"; {self.protocol})" if self.protocol else ")"
        if self.difference.value is None:
            return f"{where}, {self.first} and {self.second} cannot be compared: {self.difference.reason}."
        first, second = (
            number(value) + (f" at {layer}" if layer else "")
            for value, layer in zip(self.values, self.layers or ("", ""), strict=True)
        )
        claim = f"{where}, {self.first} scored {first} and {self.second} {second}: a difference of {self._verdict}."
        said = [claim, self._coverage, self._elsewhere, *self._likeness(), self.caution]
        if self.other_people:
            said.append(f"There are also results against {listed(self.other_people)}. {CHOOSE_PEOPLE}")
        return " ".join(filter(None, said))

    @property
    def _verdict(self) -> str:
        apart = self.difference
        if apart.value is None or apart.low is None or apart.high is None:
            return f"{number(apart.value)}, with no interval"
        value, low, high = difference_numbers(apart)
        method = "Student's t" if max(self.runs) > 1 else "paired bootstrap"
        lead = (
            f"{self.first if apart.value > 0 else self.second} is reliably higher"
            if scores.direction(apart)
            else "the data do not show which is higher"
        )
        return f"{value}, 95% CI [{low}, {high}] ({method}), so {lead}"

    @property
    def _coverage(self) -> str:
        if self.difference.low is None:
            return ""
        names = dict(zip((self.first, self.second), self.runs, strict=True))
        recipes = [f"{count} runs of {name}" for name, count in names.items() if count > 1]
        single = [name for name, count in names.items() if count == 1]
        covers = f"The interval covers the sampling of {self.resampled}"
        if not recipes:
            return f"{covers} for these two sets of weights, and says nothing of other training seeds."
        rest = f", but {single[0]} is one set of weights" if single else ""
        return f"{covers}, and the training seeds ({listed(recipes)}){rest}."

    @property
    def _elsewhere(self) -> str:
        here, said = scores.direction(self.difference), []
        places = grouped(self.elsewhere, lambda name: scores.direction(self.elsewhere[name]))
        for there in sorted((there for there in places if there is not None), key=lambda there: there != here):
            where = [f"at the {name}" if name == BEST_LAYERS else f"in the {name} style" for name in places[there]]
            leader = self.first if there > 0 else self.second
            if there == here:
                said.append(f"{'The difference holds' if here else 'Neither is reliably higher'} {listed(where)}.")
            elif there:
                said.append(f"{'It reverses: ' if here else 'But '}{leader} is reliably higher {listed(where)}.")
            else:
                said.append(f"It does not hold {listed(where)}, where the data do not show which is higher.")
        return " ".join(said)

    def _likeness(self) -> Iterator[str]:
        for model, pairs in grouped(self.groups, lambda pair: pair.model).items():
            if not pairs[0].is_like_first:
                yield f"{model} is not reliably like any of the groups."
                continue
            closest = [pair for pair in pairs if pair.groups[0] == pairs[0].groups[0]]
            beaten = [spelt(pair.groups[1]) for pair in closest if scores.direction(pair.difference)]
            close = [spelt(pair.groups[1]) for pair in closest if not scores.direction(pair.difference)]
            verdicts = [f"reliably more than {listed(beaten)}"] if beaten else []
            verdicts += [f"not reliably more than {listed(close, 'or')}"] if close else []
            group = f"{spelt(pairs[0].groups[0])} ({pairs[0].measure} {number(pairs[0].values[0])})"
            group += ", with no optimism taken off" if self.layers else ""
            yield f"Of the groups, {model} is most like {group}: {', but '.join(verdicts)}."


class _Pair:
    """A pair is two rows under one protocol, which are set against each other on one task or overall."""

    def __init__(self, first: Row, second: Row, task: str, suite: Sequence[str]) -> None:
        self.rows, self.task, self.tasks = (first, second), task, suite if task == OVERALL else [task]
        self.results = [row.results[name] for row in self.rows for name in self.tasks]
        self.protocol, self.stored = self.results[0].protocol, entries.stored_behind(self.results)
        self.subjects = first.setup, second.setup, {Row.of(result).network for result in self.stored}
        a, b = (
            entries.overall(row.results, suite) if task == OVERALL else entries.headline(row.results[task])
            for row in self.rows
        )
        self.values = a.measure.value if a else None, b.measure.value if b else None
        # Runs of two recipes are independent, whatever they are called.
        ours, theirs = (entries.complete_runs([row.results[name] for name in self.tasks]) for row in self.rows)
        self.runs, are_the_same_runs = (
            (len(ours) or 1, len(theirs) or 1),
            (first.recipe, ours) == (second.recipe, theirs),
        )
        self.difference = scores.within_runs(a, b) if are_the_same_runs else scores.difference(a, b)


def compare_models(
    collection: Collection, names: tuple[str, str], *, suite: Sequence[str], tasks: Sequence[str] | None, best: bool
) -> list[Comparison]:
    """Return a comparison for each task, under the protocol that `preferred` chooses among those that both have."""
    # Each pair that could be shown, with the same two at their best layers.
    at_best_layers: dict[_Pair, _Pair | None] = {}
    without_layers: set[_Pair] = set()
    for _, named in collection.find(names):
        at_best = _pairs(_at_best(named, required=best), suite)
        if best:
            # The outputs say which people are meant, even where the inner layers were never set against them.
            outputs = _pairs([one.network for one in named], suite)
            without_layers |= {pair for task, pair in outputs.items() if task not in at_best}
            at_best_layers |= dict.fromkeys((outputs | at_best).values())
        else:
            outputs = _pairs([one.row for one in named], suite)
            at_best_layers |= {pair: at_best.get(task) for task, pair in outputs.items()}
    options = grouped(at_best_layers, lambda pair: pair.task)
    # A task that was asked for stays, so that the message below can say what to run.
    options = {
        task: pairs for task, pairs in options.items() if task in (tasks or ()) or not without_layers.issuperset(pairs)
    }
    how = " at inner layers. Make them with `bench run --layer all --layer default`" if best else ""
    if missing := [task for task in tasks or () if task not in options]:
        rows = (row for _, rows in collection.protocols for row in rows if missing[0] in row.results)
        others = sorted({row.name for row in rows if row.first.model in names and not row.layer} - {*names})
        raise UsageError(
            f"Under one protocol, {names[0]} and {names[1]} have no results on {missing[0]}{how}."
            + "".join(f" There is one of '{name}'." for name in others[:4])
        )
    if not options:
        raise UsageError(f"Under one protocol, {names[0]} and {names[1]} have no task in common{how}.")
    chosen, order = {}, tasks or [*suite, *sorted(options.keys() - {OVERALL, *suite}), OVERALL]
    for task in (task for task in order if task in options):
        pair = preferred({pair: pair.stored for pair in options[task]}, collection.user_keys)
        if pair in without_layers:
            raise UsageError(
                f"{names[0]} and {names[1]} have no inner layers on {task} {how_to_add_layers(pair.results[0])}"
            )
        layered = [other for other in options[task] if other not in without_layers]
        restyled = [other for other in layered if other.protocol.but("style") == pair.protocol.but("style")]
        elsewhere = {other.protocol.style or "original": other for other in restyled if other is not pair}
        subjects = {(one.model, one.task) for one in pair.stored}
        unchosen = [one for one in collection.unchosen if (one.model, one.task) in subjects and task != OVERALL]
        others = other_people(pair.results[0], [*(other.results[0] for other in options[task]), *unchosen])
        chosen[task] = _comparison(pair, elsewhere | {BEST_LAYERS: at_best_layers[pair]}, others)
    overall = chosen.get(OVERALL)
    if overall and any(chosen.get(task, overall).protocol != overall.protocol for task in suite):
        # It is then not the mean of the lines beside it.
        chosen[OVERALL] = replace(overall, protocol=f"every task under {overall.protocol or 'the default protocol'}")
    return list(chosen.values())


def _at_best(named: Sequence[Named], *, required: bool) -> list[Row | None]:
    try:
        for one in named:
            if (row := one.network) and _has_uneven_runs([other for other in one.rows if other.viewing == row.viewing]):
                raise UsageError(
                    f"Only some runs of {one.name} have every layer, so it has no best one. "
                    "Score the others with `bench run --layer all --layer default`."
                )
        return [row and row.at_best_layer() for row in (one.network for one in named)]
    except UsageError:
        if required:
            raise
        return [None, None]


def _has_uneven_runs(layers: Sequence[Row]) -> bool:
    """Return whether, on some task, a recipe's layers rest on different runs."""
    by_task = grouped((result for row in layers for result in row.results.values()), lambda result: result.task)
    return any(len({tuple(entries.run_names(result)) for result in alike}) > 1 for alike in by_task.values())


def _pairs(rows: Sequence[Row | None], suite: Sequence[str]) -> dict[str, _Pair]:
    """Return the pair for each task that both rows have, and for the overall score."""
    first, second = rows
    if first is None or second is None:
        return {}
    shared = [task for task in first.results if task in second.results]
    shared += [OVERALL] if suite and set(suite) <= set(shared) else []
    return {task: _Pair(first, second, task, suite) for task in shared}


def _comparison(pair: _Pair, elsewhere: Mapping[str, _Pair | None], others: Sequence[str]) -> Comparison:
    """Return a pair's comparison, with the differences of the other pairs that are of the same subjects."""
    (first, second), result, is_task = pair.rows, pair.results[0], pair.task != OVERALL
    layers = list(filter(None, map(entries.chosen_layer, pair.results)))
    cautions = ["Each score is that of the best layer, less the optimism of having chosen it."] if layers else []
    for row in pair.rows:
        if seen := [task for task in pair.tasks if task in row.info.trained_on]:
            cautions.append(f"{row.name} was trained on the stimuli of {', '.join(seen)}.")
    if pair.values == (0, 0):
        cautions.append("Both scores are at the floor of 0, so their tie does not show that the two are alike.")
    distinct = {first.name: first, second.name: second}.values()
    return Comparison(
        first=first.name,
        second=second.name,
        task=pair.task,
        measure=result.about.headline if is_task else OVERALL,
        values=pair.values,
        difference=pair.difference,
        runs=pair.runs,
        layers=(layers[0], layers[1]) if layers and is_task else None,
        task_version=pair.protocol.task_version if is_task else None,
        reference=_reference(pair) if is_task else None,
        protocol=", ".join(protocol_changes(result)),
        resampled=result.about.resampled if is_task else "the stimuli",
        elsewhere={name: p.difference for name, p in elsewhere.items() if p and p.subjects == pair.subjects},
        groups=[groups for row in distinct if is_task for groups in _group_differences(row, pair.task)],
        caution=" ".join(dict.fromkeys([*cautions, *first.notes, *second.notes])),
        other_people=others,
    )


def _reference(pair: _Pair) -> str | None:
    """Return the name of the headline's people, such that a lab cannot take the published ones for its own."""
    people = pair.results[0].reference or pair.results[1].reference
    is_published = pair.results[0].chosen_people or not (pair.protocol.human or pair.protocol.data)
    return f"published {people}" if people and is_published else people


def _group_differences(row: Row, task: str) -> Iterator[GroupDifference]:
    """Yield the difference between the matches with each two groups, from the closest group down."""
    if (people := row.results[task].people) is None:
        return
    values = {name: match.value for name, match in people.matches.items() if match.value is not None}
    matches = {name: entries.match_with(row.results[task], name) for name in values}
    pairs = list(combinations(sorted(values, key=lambda name: -values[name]), 2))
    for closer, other in pairs:
        apart = scores.within_runs(matches[closer], matches[other], tests=len(pairs))
        if apart.low is not None:
            yield GroupDifference(
                model=row.name,
                groups=(closer, other),
                measure=people.match,
                values=(values[closer], values[other]),
                is_like_first=scores.direction(people.matches[closer]) == 1,
                difference=apart,
            )
