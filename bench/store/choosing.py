"""`bench trials` takes each model's stored result on one task, by the rules of `compare` and `plot`."""

from collections.abc import Sequence

from bench.api.errors import UsageError
from bench.api.result import Result
from bench.store.collection import Collection, Named
from bench.store.entries import stored_behind
from bench.store.protocols import how_to_add_layers, preferred
from bench.store.rows import Row

EVERY_MODEL, EVERY_LAYER, OUTPUT_LAYER = "all", "all", "default"


def results_on(collection: Collection, task: str, names: Sequence[str], layers: Sequence[str]) -> list[Result]:
    """Return the results under the protocol that all names share or, if there is none, under each one's own."""
    if EVERY_MODEL in names:
        rows = [row for _, rows in collection.protocols for row in rows if task in row.results]
        found = [
            result
            for name in dict.fromkeys(row.name for row in rows if _is_asked(row, layers))
            for result in _preferred(collection, task, [name], ())
        ]
    else:
        found = _preferred(collection, task, names, layers) or [
            result for name in names for result in _required(collection, task, name, layers)
        ]
    if not found:
        raise UsageError(f"There are no results on {task} at the layer {' or '.join(layers)}.")
    return list({result.key: result for result in found}.values())


def _required(collection: Collection, task: str, name: str, layers: Sequence[str]) -> list[Result]:
    if found := _preferred(collection, task, [name], layers):
        return found
    rows = [row for _, (named,) in collection.find([name]) for row in named.rows if task in row.results]
    if not rows:
        raise UsageError(f"There is no result of {name} on {task}.")
    known = list(dict.fromkeys(row.layer or OUTPUT_LAYER for row in rows))
    missing = [layer for layer in layers if layer not in known]
    more = f" Inner layers are missing {how_to_add_layers(rows[0].results[task])}" if known == [OUTPUT_LAYER] else ""
    raise UsageError(
        f"{name} has no result on {task} at the layer {', '.join(missing or layers)}. It has {', '.join(known)}.{more}"
    )


def _preferred(collection: Collection, task: str, names: Sequence[str], layers: Sequence[str]) -> list[Result]:
    options = {}
    for label, models in collection.find(names):
        rows = [_rows(Named(one.name, [row for row in one.rows if task in row.results]), layers) for one in models]
        if all(rows):
            options[label] = stored_behind(row.results[task] for some in rows for row in some)
    return options[preferred(options, collection.user_keys)] if options else []


def _rows(named: Named, layers: Sequence[str]) -> list[Row]:
    """Return a name's rows at those layers, or none if one is missing. The name itself may say which layer."""
    if set(layers) <= {OUTPUT_LAYER}:
        is_meant = (row := named.row) is not None and (not row.layer or named.name in row.own_names)
        return [row] if row and is_meant else []
    if (network := named.network) is None:
        return []
    rows = [row for row in named.rows if row.network == network.network and _is_asked(row, layers)]
    met = {EVERY_LAYER if any(row.layer for row in rows) else "", *(row.layer or OUTPUT_LAYER for row in rows)}
    return sorted(rows, key=lambda row: row.info.depth or 2) if set(layers) <= met else []


def _is_asked(row: Row, layers: Sequence[str]) -> bool:
    return (row.layer or OUTPUT_LAYER) in layers or (EVERY_LAYER in layers and row.layer is not None)
