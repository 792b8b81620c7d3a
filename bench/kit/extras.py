"""Some libraries are extras, which only some users need."""

from importlib.util import find_spec

from bench.api.errors import UsageError


def require_extra(module: str, extra: str, needed_by: str) -> None:
    if find_spec(module) is None:
        raise UsageError(
            f'{needed_by} needs the {module} package. In your clone of MathSense Bench, run: pip install ".[{extra}]"'
        )
