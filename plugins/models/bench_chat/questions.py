"""A question is a trial as a chat model gets it, with its pictures and the words that go with them."""

import base64
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from PIL import Image

import bench
from bench.api.files import digest
from bench.kit import display

VERSION = f"1.{display.VERSION}"
"""The version covers the wording and the display."""


def _letters(positions: int) -> str:
    return f"A {'or' if positions == 2 else 'to'} {display.LETTERS[min(positions, len(display.LETTERS)) - 1]}"


def wording(trials: bench.Trials) -> str:
    images = "The image has" if trials.samples is None else "The first image is the sample. The second image has"
    return (
        f"{images} {trials.positions} panels, each with its letter above it. {trials.instruction} "
        f"Give one letter, {_letters(trials.positions)}, as your final answer."
    )


@dataclass(frozen=True)
class Question:
    text: str
    stimuli: bench.Stimuli
    options: list[int]
    sample: int | None

    @property
    def key(self) -> str:
        """Return a hash of what is asked, which is the same whichever task, budget or run asks it."""
        images = [self.stimuli.digests[index] for index in (self.sample, *self.options) if index is not None]
        return digest(VERSION, self.text, images)[:32]

    def messages(self) -> list[Any]:
        images = [display.display([self.stimuli.image(index) for index in self.options])]
        if self.sample is not None:
            sample = self.stimuli.image(self.sample)
            images.insert(0, display.panel(sample, display.lay_out(1, [sample.size])))
        parts = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in images]
        return [{"role": "user", "content": [*parts, {"type": "text", "text": self.text}]}]

    def follow_up(self, reply: str) -> list[Any]:
        """Return the messages that carry the conversation on, after a reply that marks no letter."""
        request = f"Reply with the letter of your answer alone, {_letters(len(self.options))}, and nothing else."
        return [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]


def questions_of(trials: bench.Trials, stimuli: bench.Stimuli) -> list[Question]:
    text, samples = wording(trials), [None] * len(trials) if trials.samples is None else trials.samples.tolist()
    return [Question(text, stimuli, images, one) for images, one in zip(trials.options.tolist(), samples, strict=True)]


def _data_url(image: Image.Image) -> str:
    image.save(png := BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
