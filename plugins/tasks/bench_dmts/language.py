"""This module gives the syntax and the cost of the language of shapes of Sablé-Meyer et al. (2022)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from bench.api.errors import BenchError

MAX_CHARACTERS, MAX_NESTING, MAX_STEPS = 10_000, 20, 100_000
STEPS_PER_DURATION = 50
DEFAULTS = {
    "Trace": {"duration": 1, "speed": 1, "acceleration": 0, "turningSpeed": 0},
    "Move": {"distance": 1},
    "Turn": {"angle": 0},
    "Repeat": {"times": 2},
    "Subprogram": {},
}
"""Each instruction's parameters have these values unless they are written. An angle must be written."""
_WHOLE = ("duration", "times")
_TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|\S")


class ProgramError(BenchError):
    """A shape program is malformed, or past a limit."""


@dataclass(frozen=True)
class Number:
    """A number's cost depends on how it was written: 2/4 costs more than 1/2."""

    value: Fraction
    cost: int


@dataclass(frozen=True)
class Instruction:
    name: str
    written: Mapping[str, Number]
    body: Program

    def __getitem__(self, parameter: str) -> float:
        return float(self.written[parameter].value if parameter in self.written else DEFAULTS[self.name][parameter])


Program = tuple[Instruction, ...]


def cost(program: Program) -> int:
    """Return the minimum description length: 1 an instruction, plus the cost of each number that is written."""
    return sum(1 + sum(number.cost for number in part.written.values()) + cost(part.body) for part in program)


def steps(program: Program) -> int:
    """Return how many steps the pen takes, counted without taking them."""
    total = 0
    for instruction in program:
        match instruction.name:
            case "Trace":
                total += STEPS_PER_DURATION * int(instruction["duration"])
            case "Repeat":
                total += int(instruction["times"]) * steps(instruction.body)
            case "Subprogram":
                total += steps(instruction.body)
            case _:
                total += 1
    return total


def parse(text: str) -> Program:
    """Read a program such as `Repeat(3) { Trace; Turn(-2/3) }`."""
    if len(text) > MAX_CHARACTERS:
        raise ProgramError(f"A program may have at most {MAX_CHARACTERS:,} characters.")
    parser = _Parser(text)
    program = parser.program(0)
    parser.expect("")
    if steps(program) > MAX_STEPS:
        raise ProgramError(f"A program may take at most {MAX_STEPS:,} steps.")
    return program


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [(token[0], token.start()) for token in _TOKEN.finditer(text)] + [("", len(text))]
        self.place = 0

    def error(self, wanted: str) -> ProgramError:
        token, start = self.tokens[self.place]
        return ProgramError(
            f"Expected {wanted} at character {start + 1}, but found {repr(token) if token else 'the end'}."
        )

    def take(self, token: str) -> bool:
        is_next = self.tokens[self.place][0] == token
        self.place += is_next
        return is_next

    def one_of(self, tokens: Iterable[str], wanted: str) -> str:
        for token in tokens:
            if self.take(token):
                return token
        raise self.error(wanted)

    def expect(self, token: str) -> None:
        self.one_of([token], repr(token) if token else "';' or the end")

    def program(self, depth: int) -> Program:
        if depth > MAX_NESTING:
            raise ProgramError(f"A program may nest at most {MAX_NESTING} deep.")
        instructions = [self.instruction(depth)]
        while self.take(";"):
            instructions.append(self.instruction(depth))
        return tuple(instructions)

    def instruction(self, depth: int) -> Instruction:
        name = self.one_of(DEFAULTS, "Trace, Move, Turn, Repeat or Subprogram")
        written: dict[str, Number] = {}
        if DEFAULTS[name] and self.take("("):
            if name == "Trace":
                written = self.named_numbers()
            else:
                written = {parameter: self.number(parameter) for parameter in DEFAULTS[name]}
            self.expect(")")
        elif name == "Turn":
            raise self.error("'('")
        if name not in ("Repeat", "Subprogram"):
            return Instruction(name, written, ())
        self.expect("{")
        body = self.program(depth + 1)
        self.expect("}")
        return Instruction(name, written, body)

    def named_numbers(self) -> dict[str, Number]:
        written: dict[str, Number] = {}
        while not written or self.take(","):
            left = [parameter for parameter in DEFAULTS["Trace"] if parameter not in written]
            parameter = self.one_of(left, " or ".join(left) or "')'")
            self.expect("=")
            written[parameter] = self.number(parameter)
        return written

    def number(self, parameter: str) -> Number:
        whole = parameter in _WHOLE
        sign = 1 if whole or self.take("+") or not self.take("-") else -1
        numerator = self.integer()
        if whole or not self.take("/"):
            return Number(Fraction(sign * numerator), numerator)
        denominator = self.integer()
        return Number(Fraction(sign * numerator, denominator), numerator + denominator + 1)

    def integer(self) -> int:
        token = self.tokens[self.place][0]
        if not re.fullmatch("[1-9][0-9]{0,5}", token):
            raise self.error("a whole number from 1 to 999999")
        self.place += 1
        return int(token)
