"""`bench check` puts a few easy trials to a model that gives its own answers, and says what it made of them."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from bench.api.errors import PLUGIN_FAULTS
from bench.api.files import cache_dir, write_atomic
from bench.api.model import DEFAULT_SIZE, Model
from bench.api.progress import cause
from bench.api.responses import Responses
from bench.api.trials import ODD_ONE_OUT, Trials
from bench.encoding.check import Finding
from bench.engine.entrants import load_subject
from bench.kit.catch_trials import easy_trials
from bench.kit.display import LETTERS, display
from bench.report.pictures import png
from bench.report.text import one_line

TRIALS, POSITIONS = 4, 6
_LONGEST = 400


def check_answers(model: Model) -> Iterator[Finding]:
    instruction = "Five of these pictures are the same. Which one is different?"
    like = Trials(ODD_ONE_OUT, instruction, np.zeros((1, POSITIONS), np.intp), np.zeros(1, np.intp), {"control": [0]})
    # Fresh trials each time, so that the server is tested and not the replies that were kept.
    blank, rng = Image.new("L", (DEFAULT_SIZE,) * 2, 255), np.random.default_rng()
    trials, stimuli = easy_trials(like, blank, TRIALS, rng=rng)
    try:
        subject = load_subject(model)
        subject.expect({"the check": [(trials, stimuli)]})
        responses = subject.respond(trials, stimuli)
    except PLUGIN_FAULTS as error:
        yield Finding("answers", False, cause(error))
        return
    if not isinstance(responses, Responses):
        yield Finding("answers", False, "Make `respond` return a bench.Responses.")
        return
    if not model.asking:
        yield Finding("answers", True, "")
        return
    path, choices = cache_dir("figures") / "check.png", responses.choices
    write_atomic(path, png(display([stimuli.image(index) for index in trials.options[0]])))
    yield Finding("is shown a display such as", True, str(path))
    yield Finding("with the instruction", True, one_line(subject.wording(trials)))
    texts = responses.table.reindex(columns=["text", "follow_up"], fill_value="").to_numpy()
    for (text, follow_up), choice, answer in zip(texts, choices, trials.answers, strict=True):
        reply = _quoted(text) + (f" and, asked for the letter alone, {_quoted(follow_up)}" if follow_up else "")
        read = f"read as {LETTERS[choice]}" if choice >= 0 else "read as no answer"
        yield Finding("replies", True, f"{reply}, {read}; {LETTERS[answer]} is right")
    answered, right = int((choices >= 0).sum()), int((choices == trials.answers).sum())
    doubt = "" if right == TRIALS else ". These are very easy, so it may not see the images or follow the instruction"
    yield Finding("gives answers that can be read", answered > 0, f"{answered} of {TRIALS}, and {right} right{doubt}")


def _quoted(reply: str) -> str:
    return '"' + one_line(reply if len(reply) <= _LONGEST else f"…{reply[-_LONGEST:]}") + '"'
