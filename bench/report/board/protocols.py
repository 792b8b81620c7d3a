"""Which results may stand in one table. The suite says what is ranked, and no result file can."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bench.api.hooks import Standard
from bench.api.result import Protocol, Result


def by_protocol(
    results: Sequence[Result], standards: Mapping[str, Standard] | None = None, *, budgets: bool = True
) -> list[tuple[str, list[Result]]]:
    """Sets of results, each with its description. The default protocol comes first.

    Without `budgets`, results that differ only in their budget stay together.
    """
    pools: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
    for result in results:
        stated = result.protocol.model_dump_json(exclude=None if budgets else {"budget"})
        pools[result.task, stated, result.about.headline].append(result)

    def standing(key: tuple[str, str, str]) -> tuple[object, ...]:
        return (pools[key][0].protocol.version_order, len(pools[key]), key)

    shared: dict[tuple[bool, int, int], list[Result]] = defaultdict(list)
    alone = []
    for key in sorted(pools, key=standing, reverse=True):
        (task, _, headline), first = key, pools[key][0]
        protocol, standard = first.protocol, (standards or {}).get(task)
        special = protocol.own_stimuli or protocol.human or protocol.options
        form = (protocol.quick, protocol.seed, budgets * (protocol.budget or 0))
        taken = any(result.task == task for result in shared.get(form, []))
        if special or taken or (standard and not _meets(standard, protocol, headline)):
            drawing = f"version {protocol.task_version}, stimuli {protocol.stimuli[:6]}, headline {headline}"
            alone.append((f"{task} with {', '.join([*protocol_changes(first, budgets), drawing])}", pools[key]))
        else:
            shared[form] += pools[key]
    common = [(", ".join(protocol_changes(shared[key][0], budgets)), shared[key]) for key in sorted(shared)]
    return common + sorted(alone, key=lambda pair: pair[0])


def _meets(standard: Standard, protocol: Protocol, headline: str) -> bool:
    same_pool = protocol.stimuli == standard.stimuli or not protocol.has_default_pool
    return same_pool and (protocol.task_version, headline) == (standard.version, standard.headline)


def protocol_changes(result: Result, budgets: bool = True) -> list[str]:
    protocol = result.protocol
    people = ", ".join(result.groups) or (protocol.human or "")[:6]
    changed = {
        "the quick subset": protocol.quick,
        f"seed {protocol.seed}": protocol.seed,
        f"a budget of {protocol.budget} trials": budgets and protocol.budget,
        "a lab's own stimuli": protocol.own_stimuli,
        f"a lab's own human data ({people})": protocol.human,
    }
    return [label for label, differs in changed.items() if differs] + [f"{k}={v}" for k, v in protocol.options.items()]
