"""This module runs a program's pen, and draws its strokes."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

import bench
from bench.api.arrays import Flags
from bench_dmts.language import STEPS_PER_DURATION, Program, ProgramError, parse

Stroke = NDArray[np.complex128]
"""A stroke's points are x + iy, with y up."""

DATA = Path(__file__).parent / "data"
SIDE, EXTENT, STROKE = 256, 121.6, 6.4
SAMPLE_SCALE = 1.5
"""Without a change of size between sample and options, every model would score 100%."""
_OVERSAMPLING = 4


def strokes(program: Program) -> list[Stroke]:
    """Return the centre line of each Trace."""
    lines: list[Stroke] = []
    _run(program, 0j, 0.0, lines=lines)
    return lines


def _run(program: Program, position: complex, heading: float, *, lines: list[Stroke]) -> tuple[complex, float]:
    for instruction in program:
        match instruction.name:
            case "Trace":
                time = np.arange(STEPS_PER_DURATION * int(instruction["duration"])) / STEPS_PER_DURATION
                lengths = (instruction["speed"] + 2 * instruction["acceleration"] * time) / STEPS_PER_DURATION
                rate = 2 * np.pi * instruction["turningSpeed"]
                lines.append(position + np.cumsum([0, *(lengths * np.exp(1j * (heading + rate * time)))]))
                position, heading = complex(lines[-1][-1]), heading + rate * instruction["duration"]
            case "Move":
                position += instruction["distance"] * complex(np.exp(1j * heading))
            case "Turn":
                heading += instruction["angle"] * np.pi / 2
            case "Repeat":
                for _ in range(int(instruction["times"])):
                    position, heading = _run(instruction.body, position, heading, lines=lines)
            case "Subprogram":
                _run(instruction.body, position, heading, lines=lines)
    return position, heading


def centred(lines: list[Stroke]) -> tuple[list[Stroke], float]:
    """Return the strokes with the middle of their bounding box at 0, and that box's longer side."""
    if not lines:
        raise ProgramError("The program has no Trace, so it draws nothing.")
    points = np.concatenate(lines)
    low, high = (complex(bound(points.real), bound(points.imag)) for bound in (np.min, np.max))
    return [line - (low + high) / 2 for line in lines], max((high - low).real, (high - low).imag)


def draw(program: Program | str, scale: float = 1) -> Image.Image:
    """Draw a program in black on white, centred. `scale` enlarges it about the centre, stroke and all."""
    lines, extent = centred(strokes(parse(program) if isinstance(program, str) else program))
    zoom = EXTENT * scale * _OVERSAMPLING / extent
    radius, middle = STROKE * scale * _OVERSAMPLING / 2, SIDE * _OVERSAMPLING / 2
    ink = np.zeros((SIDE * _OVERSAMPLING,) * 2, dtype=bool)
    for line in lines:
        path = (line * zoom).conj() + complex(middle, middle)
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
    """Return the programs of the 68 shapes of the human experiment."""
    return dict(pd.read_csv(DATA / "dmts_shapes.csv", index_col="shape")["program"])


def pool(settings: bench.Settings) -> bench.Stimuli:
    """Draw each shape as an option, and enlarged as a sample. The quick pool has every fourth shape's sample."""
    places = [(shape, "option", 1.0) for shape in programs()]
    places += [(shape, "sample", SAMPLE_SCALE) for shape in list(programs())[:: 4 if settings.quick else 1]]
    rows = [
        {"file": f"{role}s/{shape}.png", "shape": shape, "role": role, "scale": scale, "program": programs()[shape]}
        for shape, role, scale in places
    ]
    return bench.Stimuli.from_images(rows, (draw(programs()[shape], scale) for shape, _, scale in places))
