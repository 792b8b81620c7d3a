"""Running a program's pen, and drawing its strokes."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

import bench
from bench.api.arrays import Flags
from bench_dmts.language import (
    STEPS_PER_DURATION,
    Move,
    Program,
    ProgramError,
    Repeat,
    Subprogram,
    Trace,
    Turn,
    given,
    parse,
)

Stroke = NDArray[np.complex128]
"""Points as x + iy, with y up."""

DATA = Path(__file__).parent / "data"
SIDE, EXTENT, STROKE = 256, 121.6, 6.4
SAMPLE_SCALE = 1.5
"""Without a change of size between sample and options, every model would score 100%."""
_OVERSAMPLING = 4


def strokes(program: Program) -> list[Stroke]:
    """The centre line of each Trace."""
    found: list[Stroke] = []
    _run(program, 0j, 0.0, found=found)
    return found


def _run(program: Program, position: complex, heading: float, *, found: list[Stroke]) -> tuple[complex, float]:
    for instruction in program:
        match instruction:
            case Trace(duration, speed, acceleration, turning):
                time = np.arange(STEPS_PER_DURATION * int(given(duration, 1))) / STEPS_PER_DURATION
                lengths = (float(given(speed, 1)) + 2 * float(given(acceleration, 0)) * time) / STEPS_PER_DURATION
                rate = 2 * np.pi * float(given(turning, 0))
                found.append(position + np.cumsum([0, *(lengths * np.exp(1j * (heading + rate * time)))]))
                position, heading = complex(found[-1][-1]), heading + rate * int(given(duration, 1))
            case Move(distance):
                position += float(given(distance, 1)) * complex(np.exp(1j * heading))
            case Turn(angle):
                heading += float(angle.value) * np.pi / 2
            case Repeat(body, times):
                for _ in range(int(given(times, 2))):
                    position, heading = _run(body, position, heading, found=found)
            case Subprogram(body):
                _run(body, position, heading, found=found)
    return position, heading


def draw(program: Program | str, scale: float = 1) -> Image.Image:
    """Black ink on white, centred. `scale` enlarges it about the centre, stroke and all."""
    lines = strokes(parse(program) if isinstance(program, str) else program)
    if not lines:
        raise ProgramError("The program has no Trace, so it draws nothing.")
    points = np.concatenate(lines)
    low, high = (complex(bound(points.real), bound(points.imag)) for bound in (np.min, np.max))
    zoom = EXTENT * scale * _OVERSAMPLING / max((high - low).real, (high - low).imag)
    radius, middle = STROKE * scale * _OVERSAMPLING / 2, SIDE * _OVERSAMPLING / 2
    ink = np.zeros((SIDE * _OVERSAMPLING,) * 2, dtype=bool)
    for line in lines:
        path = ((line - (low + high) / 2) * zoom).conj() + complex(middle, middle)
        for start, end in pairwise(path.tolist()):
            _ink_segment(ink, start, end, radius=radius)
    return Image.fromarray(~ink).convert("L").reduce(_OVERSAMPLING)


def _ink_segment(ink: Flags, start: complex, end: complex, *, radius: float) -> None:
    """Ink each pixel whose centre lies within `radius` of the segment, which gives round caps and joins."""
    rows, columns = (
        slice(max(0, int(min(a, b) - radius)), min(len(ink), int(max(a, b) + radius) + 1))
        for a, b in ((start.imag, end.imag), (start.real, end.real))
    )
    x = np.arange(columns.start, columns.stop) + 0.5 - start.real
    y = np.arange(rows.start, rows.stop)[:, None] + 0.5 - start.imag
    step = end - start
    along = np.clip((x * step.real + y * step.imag) / max(abs(step) ** 2, 1e-18), 0, 1)
    ink[rows, columns] |= (x - along * step.real) ** 2 + (y - along * step.imag) ** 2 <= radius**2


@cache
def programs() -> dict[str, str]:
    """The 68 shapes of the human experiment."""
    return dict(pd.read_csv(DATA / "dmts_shapes.csv", index_col="shape")["program"])


def pool(quick: bool = False) -> bench.Stimuli:
    """Each shape as an option, and enlarged as a sample. The quick pool has every fourth shape's sample."""
    places = [(shape, "option", 1.0) for shape in programs()]
    places += [(shape, "sample", SAMPLE_SCALE) for shape in list(programs())[:: 4 if quick else 1]]
    rows = [
        {"file": f"{role}s/{shape}.png", "shape": shape, "role": role, "scale": scale, "program": programs()[shape]}
        for shape, role, scale in places
    ]
    return bench.Stimuli.from_images(rows, (draw(programs()[shape], scale) for shape, _, scale in places))
