"""This module sorts out which results may stand in one table. The suite says what is ranked, and no result can."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from bench.api.errors import UsageError
from bench.api.hooks import Standard
from bench.api.result import Protocol, Result
from bench.store.rows import applying, grouped

T = TypeVar("T")
CHOOSE_PEOPLE = "Choose with --human, --reference and --keep, as you gave them to `bench run` or `bench rescore`."


def by_protocol(
    results: Sequence[Result], standards: Mapping[str, Standard] | None = None, *, budgets: bool = True
) -> list[tuple[str, list[Result]]]:
    """Return the sets of results that may stand in one table, each with its description, and the default first.

    Without `budgets`, results that differ only in their budget stay together.
    """
    ignored = () if budgets else ("budget",)
    pools = grouped(results, lambda result: (result.task, result.protocol.but(*ignored), result.about.headline))
    shared: dict[tuple[bool, int, int, str], list[Result]] = defaultdict(list)
    alone, samples = [], [pool[0] for pool in pools.values()]
    precedence = {key: (pool[0].protocol.version_order, len(pool), key) for key, pool in pools.items()}
    for key in sorted(pools, key=lambda key: precedence[key], reverse=True):
        (task, _, headline), first = key, pools[key][0]
        protocol, standard = first.protocol, (standards or {}).get(task)
        special = protocol.own_stimuli or protocol.human or protocol.options
        form = (protocol.quick, protocol.seed, (protocol.budget or 0) if budgets else 0, protocol.style or "")
        taken = any(result.task == task for result in shared.get(form, []))
        # Nothing says which state of a lab's folder is the latest, so none stands for the task.
        newest = [one for one in samples if one.task == task and one.protocol.version_order >= protocol.version_order]
        states = {(other.protocol.data, other.protocol.stimuli) for other in newest}
        is_unsettled = protocol.data and len(states) > 1
        if special or taken or is_unsettled or (standard and not _meets(standard, protocol, headline)):
            words = [*protocol_changes(first, budgets), *_marks(first, samples, standard, budgets=budgets)]
            alone.append((f"{task} with {', '.join(words)}", pools[key]))
        else:
            shared[form] += pools[key]
    common = [(", ".join(protocol_changes(shared[key][0], budgets)), shared[key]) for key in sorted(shared)]
    return common + sorted(alone, key=lambda pair: pair[0])


def _meets(standard: Standard, protocol: Protocol, headline: str) -> bool:
    same_pool = protocol.stimuli == standard.stimuli or not protocol.has_default_pool
    return same_pool and (protocol.task_version, headline) == (standard.version, standard.headline)


def _marks(result: Result, others: Sequence[Result], standard: Standard | None, *, budgets: bool) -> list[str]:
    """Return what else tells a result's protocol from the suite's, and from those that the same words describe."""
    protocol, changes = result.protocol, protocol_changes(result, budgets)
    alike = [other for other in others if other.task == result.task and protocol_changes(other, budgets) == changes]
    version, stimuli, headline = (standard.version, standard.stimuli, standard.headline) if standard else (None,) * 3
    marks: list[tuple[str, Callable[[Result], str], str | None]] = [
        ("version {}", lambda other: other.protocol.task_version, version),
        ("other stimuli ({:.6})", lambda other: other.protocol.stimuli, stimuli if protocol.has_default_pool else None),
        ("the headline {}", lambda other: other.about.headline, headline),
        ("table {:.6}", lambda other: other.protocol.human or other.protocol.data or "", None),
    ]
    phrases = []
    for words, read, usual in marks:
        same = [other for other in alike if read(other) == read(result)]
        differs = read(result) != usual if usual else len(same) < len(alike)
        if differs:
            phrases.append(words.format(read(result)))
        alike = same
    return phrases


def protocol_changes(result: Result, budgets: bool = True) -> list[str]:
    """Return in words how a result's protocol differs from the default."""
    protocol = result.protocol
    people = ", ".join(result.groups) or (protocol.human or "")[:6]
    people += f"; {result.participants} participant(s) in all" if result.participants else ""
    people += f"; the reference is {result.reference}" if result.reference else ""
    return applying(
        ("the quick subset", protocol.quick),
        (f"seed {protocol.seed}", protocol.seed),
        (f"a budget of {protocol.budget} trials", budgets and protocol.budget),
        (f"the {protocol.style} style", protocol.style),
        ("a lab's own stimuli", protocol.own_stimuli),
        (f"a lab's own human data ({people})", protocol.human and not result.chosen_people),
        (f"a choice of the published people ({result.chosen_people})", result.chosen_people),
    ) + [f"{name}={value}" for name, value in protocol.options.items()]


def budget_size(protocol: Protocol) -> float:
    """Return a number by which a larger budget, which holds all the trials of a smaller one, sorts later."""
    return protocol.budget or math.inf


def preferred(options: Mapping[T, Sequence[Result]], user_keys: Collection[str]) -> T:
    """Return the one to show, of things that were each made from the results of one protocol.

    The newest version of the task comes first, then the user's own runs with no `--human`, and then the protocol on
    which the user ran the most of the models. Within it, the original style and the largest budget stand for the
    others.
    """

    def standing(design: list[T]) -> tuple[list[int], bool, int, bool]:
        results = [result for option in design for result in options[option]]
        users = {result.model for result in results if result.key in user_keys}
        # A table that was read again under today's rule for the reference replaces its earlier reading.
        is_current = not results[0].protocol.human or results[0].format > 2
        is_own_plain_run = bool(users) and not results[0].protocol.human
        return results[0].protocol.version_order, is_own_plain_run, len(users), is_current

    protocols = {option: results[0].protocol for option, results in options.items()}
    designs = grouped(options, lambda option: protocols[option].but("budget", "style")).values()
    best = max(designs, key=standing)
    chosen = max(best, key=lambda option: (not protocols[option].style, budget_size(protocols[option])))
    # Nothing says which of a lab's tables is its latest, and their names may be the same.
    task, protocol, unsaid = options[chosen][0].task, protocols[chosen], ("human", "data", "stimuli", "budget", "style")
    samples = [options[design[0]][0] for design in designs if standing(design) == standing(best)]
    rivals = [result for result in samples if result.protocol.but(*unsaid) == protocol.but(*unsaid)]
    if len({(result.protocol.data, result.protocol.stimuli) for result in rivals}) > 1 and protocol.data:
        raise UsageError(
            f"There are results on {len(rivals)} states of {task}, whose tables or pictures differ. "
            f"Give its folder as --task for its present state. {CHOOSE_PEOPLE}"
        )
    if len(rivals := [result for result in rivals if result.protocol.human]) > 1 and protocol.human:
        tables = " and ".join(", ".join(protocol_changes(rival)) for rival in rivals)
        raise UsageError(
            f"On {task}, there are results against {len(rivals)} tables or references: {tables}. {CHOOSE_PEOPLE}"
        )
    return chosen


def other_people(shown: Result, others: Sequence[Result]) -> list[str]:
    """Return the other people of a lab's against whom there are results."""
    tables = {(other.protocol.human, other.protocol.data): other for other in others}
    names = [
        _people_in_words(other, shown)
        for table, other in tables.items()
        if any(table) and table != (shown.protocol.human, shown.protocol.data) and other.reference
    ]
    return list(dict.fromkeys(names))


def _people_in_words(result: Result, shown: Result) -> str:
    if result.reference == shown.reference:
        return f"other rows of {result.reference}"
    return f"the published {result.reference}" if result.chosen_people else f"a table's {result.reference}"


def how_to_add_layers(result: Result) -> str:
    """Return the end of a sentence that says under which protocol inner layers are missing, and what to run."""
    changes = ", ".join(protocol_changes(result)) or "the default protocol"
    rescore = f"`bench rescore --task {result.task} --published-layers` with the same options for people, or "
    return f"with {changes}. Run {rescore if result.protocol.human else ''}`bench run --layer all --layer default`."
