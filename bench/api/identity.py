"""Hashes of code and of objects, for deciding whether something stored still holds."""

import ast
import hashlib
import pickle
import sys
from functools import cache, partial
from pathlib import Path

from bench.api.files import digest, source_digest


def code_of(function: object) -> str:
    """A hash of the package that defines a function."""
    while isinstance(function, partial):
        function = function.func
    return source_digest(getattr(function, "__module__", None) or "")


def code_digest(path: Path) -> str:
    """A hash of what a Python file does, whatever its comments, docstrings and layout."""
    return _code_digest(path.read_bytes())


@cache
def _code_digest(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
    return digest(ast.dump(tree))


def object_digest(thing: object) -> str | None:
    """A hash of an object's attributes, and of its classes' constants, source and data. None if any is out of sight."""
    kinds = [
        kind for kind in type(thing).__mro__ if kind.__module__.partition(".")[0] not in ("bench", "abc", "builtins")
    ]
    sources = [source_digest(kind.__module__, data=True) for kind in kinds]
    # A class made inside a function may hold on to that function's arguments.
    if not all(sources) or any("<locals>" in kind.__qualname__ for kind in kinds):
        return None
    constants = [
        {key: value for key, value in vars(kind).items() if key[:2] != "__" and key != "_abc_impl" and _is_data(value)}
        for kind in kinds
    ]
    try:
        state = pickle.dumps([vars(thing), constants])
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return digest(sources, type(thing).__qualname__, hashlib.sha256(state).hexdigest())


def _is_data(value: object) -> bool:
    return not hasattr(value, "__get__")  # Methods and properties are in the source.


def installed_digest() -> str:
    """A hash of every installed package's name and version: there is no telling which of them a plugin draws with."""
    return digest(sorted({path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")}))
