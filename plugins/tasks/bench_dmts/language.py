"""The language of shapes of Sablé-Meyer et al. (2022): its syntax and its cost."""

from __future__ import annotations

import re
from dataclasses import dataclass, fields
from fractions import Fraction

from bench.api.errors import BenchError

MAX_CHARACTERS, MAX_NESTING, MAX_STEPS = 10_000, 20, 100_000
STEPS_PER_DURATION = 50
_TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|\S")


class ProgramError(BenchError):
    """A shape program is malformed, or past a limit."""


@dataclass(frozen=True)
class Number:
    """A number as it was written, since 2/4 costs more than 1/2."""

    numerator: int
    denominator: int | None = None

    @property
    def value(self) -> Fraction:
        return Fraction(self.numerator, self.denominator or 1)

    @property
    def cost(self) -> int:
        return abs(self.numerator) + (self.denominator + 1 if self.denominator else 0)


@dataclass(frozen=True)
class Trace:
    duration: Number | None = None
    speed: Number | None = None
    acceleration: Number | None = None
    turningSpeed: Number | None = None


@dataclass(frozen=True)
class Move:
    distance: Number | None = None


@dataclass(frozen=True)
class Turn:
    angle: Number


@dataclass(frozen=True)
class Repeat:
    body: Program
    times: Number | None = None


@dataclass(frozen=True)
class Subprogram:
    body: Program


Instruction = Trace | Move | Turn | Repeat | Subprogram
Program = tuple[Instruction, ...]


def given(number: Number | None, default: int) -> Fraction:
    return Fraction(default) if number is None else number.value


def cost(program: Program) -> int:
    """The minimum description length: 1 an instruction, plus the cost of each number that is written."""
    parts = [part for instruction in program for part in vars(instruction).values() if part is not None]
    return len(program) + sum(part.cost if isinstance(part, Number) else cost(part) for part in parts)


def steps(program: Program) -> int:
    """How many steps the pen takes, counted without taking them."""
    total = 0
    for instruction in program:
        match instruction:
            case Trace(duration=duration):
                total += STEPS_PER_DURATION * int(given(duration, 1))
            case Repeat(body, times):
                total += int(given(times, 2)) * steps(body)
            case Subprogram(body):
                total += steps(body)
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
        self.tokens = [(found[0], found.start()) for found in _TOKEN.finditer(text)] + [("", len(text))]
        self.place = 0

    def error(self, wanted: str) -> ProgramError:
        token, start = self.tokens[self.place]
        return ProgramError(
            f"Expected {wanted} at character {start + 1}, but found {repr(token) if token else 'the end'}."
        )

    def take(self, token: str) -> bool:
        found = self.tokens[self.place][0] == token
        self.place += found
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.error(repr(token) if token else "';' or the end")

    def program(self, depth: int) -> Program:
        if depth > MAX_NESTING:
            raise ProgramError(f"A program may nest at most {MAX_NESTING} deep.")
        instructions = [self.instruction(depth)]
        while self.take(";"):
            instructions.append(self.instruction(depth))
        return tuple(instructions)

    def instruction(self, depth: int) -> Instruction:
        if self.take("Trace"):
            return Trace(**self.trace_arguments())
        if self.take("Move"):
            return Move(self.argument(whole=False))
        if self.take("Turn"):
            if angle := self.argument(whole=False):
                return Turn(angle)
            raise self.error("'('")
        if self.take("Repeat"):
            times = self.argument(whole=True)
            return Repeat(self.block(depth), times)
        if self.take("Subprogram"):
            return Subprogram(self.block(depth))
        raise self.error("Trace, Move, Turn, Repeat or Subprogram")

    def block(self, depth: int) -> Program:
        self.expect("{")
        body = self.program(depth + 1)
        self.expect("}")
        return body

    def argument(self, whole: bool) -> Number | None:
        if not self.take("("):
            return None
        number = self.number(whole)
        self.expect(")")
        return number

    def trace_arguments(self) -> dict[str, Number]:
        arguments: dict[str, Number] = {}
        if self.take("("):
            while not arguments or self.take(","):
                left = [field.name for field in fields(Trace) if field.name not in arguments]
                name = next((name for name in left if self.take(name)), None)
                if name is None:
                    raise self.error(" or ".join(left) or "')'")
                self.expect("=")
                arguments[name] = self.number(whole=name == "duration")
            self.expect(")")
        return arguments

    def number(self, whole: bool) -> Number:
        if whole:
            return Number(self.integer())
        sign = 1 if self.take("+") or not self.take("-") else -1
        return Number(sign * self.integer(), self.integer() if self.take("/") else None)

    def integer(self) -> int:
        token = self.tokens[self.place][0]
        if not re.fullmatch("[1-9][0-9]{0,5}", token):
            raise self.error("a whole number from 1 to 999999")
        self.place += 1
        return int(token)
