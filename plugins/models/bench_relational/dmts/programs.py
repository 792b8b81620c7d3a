"""This module writes random programs in the language of shapes."""

from collections.abc import Iterator

import numpy as np

from bench_dmts.language import cost, parse, steps

MOST_COST, MOST_STEPS = 20, 500
"""The experiment's shapes cost up to 12. So few cheap programs look different that a corpus needs dearer ones too."""
_DEEPEST = 2


def random_programs(rng: np.random.Generator) -> Iterator[str]:
    """Yield an endless stream of programs that draw something, each text once."""
    seen = set()
    while True:
        text = _program(rng, 0)
        if "Trace" in text and text not in seen:
            seen.add(text)
            program = parse(text)
            if cost(program) <= MOST_COST and steps(program) <= MOST_STEPS:
                yield text


def _program(rng: np.random.Generator, depth: int) -> str:
    return "; ".join(_instruction(rng, depth) for _ in range(rng.integers(1, 4)))


def _instruction(rng: np.random.Generator, depth: int) -> str:
    nests = depth < _DEEPEST
    odds = {"Trace": 10, "Turn": 3, "Move": 1, "Repeat": 5 * nests, "Subprogram": 1 * nests}
    match str(rng.choice(list(odds), p=np.array(list(odds.values())) / sum(odds.values()))):
        case "Trace":
            shares = {"speed": 0.15, "acceleration": 0.25, "turningSpeed": 0.65}
            arguments = [f"{name}={_number(rng)}" for name, share in shares.items() if rng.random() < share]
            arguments += ["duration=2"] if rng.random() < 0.05 else []
            return f"Trace({', '.join(arguments)})" if arguments else "Trace"
        case "Turn":
            return f"Turn({_number(rng)})"
        case "Move":
            return "Move" if rng.random() < 0.7 else f"Move({_number(rng)})"
        case "Repeat":
            times = 1 + rng.geometric(0.6)
            return f"Repeat{f'({times})' if times > 2 else ''} {{ {_program(rng, depth + 1)} }}"
        case _:
            return f"Subprogram {{ {_program(rng, depth + 1)} }}"


def _number(rng: np.random.Generator) -> str:
    whole = f"{'-' if rng.random() < 0.4 else ''}{rng.geometric(0.6)}"
    return f"{whole}/{1 + rng.geometric(0.45)}" if rng.random() < 0.5 else whole
