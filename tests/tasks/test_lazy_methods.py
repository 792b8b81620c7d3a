"""mypy cannot follow a `lazy_method` to its function, so this holds each of them to the contract."""

import inspect
import re
from pkgutil import resolve_name

import pytest

from bench.engine.registry import registry

LAZY = [
    pytest.param(getattr(type(task).__base__, name), method.__doc__, id=f"{task.name}.{name}")
    for task in map(registry().task, ["gt", "numerosity", "dmts", "oddball", "comparison", "triangles"])
    for name, method in vars(type(task)).items()
    if getattr(method, "__module__", None) == "bench.kit.lazy"
]


def type_name(annotation):
    """Return an annotation as text, without the modules that its types come from."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"(\w+\.)+", "", text)


def parameters(function):
    return [(p.name, p.kind, type_name(p.annotation)) for p in inspect.signature(function).parameters.values()]


def test_the_lazy_methods_are_found():
    assert len(LAZY) > 40


@pytest.mark.parametrize(("contract", "target"), LAZY)
def test_a_lazy_method_names_a_function_with_the_contracts_parameters(contract, target):
    assert parameters(resolve_name(target)) == parameters(contract)[1:]
