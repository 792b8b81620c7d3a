"""This module writes the experiment's folder, which holds no answers except those of the practice trials."""

import json
import re
from collections import Counter
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from bench.api.errors import UsageError
from bench.api.files import digest, text_digest
from bench.api.progress import progress, say, warn
from bench.api.stimuli import Stimuli
from bench.api.trials import Trials
from bench.engine.materials import Materials
from bench.engine.their_trials import control_trials, study_of
from bench.experiment import jzip
from bench.experiment.jspsych import jspsych_files
from bench.experiment.shares import divide
from bench.humans.attempts import COLUMNS
from bench.humans.exclusions import TOO_FAST_MS, spoiling_marks
from bench.kit import display
from bench.report.pictures import png
from bench.store.folders import read_ledger, write_folder

PRACTICE = 4
MOST_TRIALS = 50_000
_SITE = files("bench.experiment") / "site"
_LABS = ("texts.js", "settings.js")
"""These files are for the lab to edit."""
_ENGLISH = "english.js"
_ENGLISH_HEAD = "// These stand in for any sentence that texts.js lacks. Edit that file, not this one.\nconst ENGLISH"
_STUDY, _ASSIGNMENT = "study.js", "const STUDY = "


def export(materials: Materials, folder: Path, *, each: int | None, jspsych: Path | None) -> None:
    task, settings, stimuli = materials.choice_task, materials.settings, materials.stimuli
    trials = materials.instructed.trials
    if len(trials) > MOST_TRIALS:
        raise UsageError(f"An experiment holds up to {MOST_TRIALS:,} trials. Give a smaller --budget.")
    program = {file.name: _site(file.name) for file in _SITE.iterdir() if _is_program(file.name)}
    content: dict[str, str | bytes] = {**jspsych_files(jspsych), **program}
    practice = materials.easy_trials(trials, PRACTICE, "practice")
    blocks = {"practice": practice, "control": control_trials(materials, trials), "main": (trials, stimuli)}
    shares = divide(trials, each or task.trials_a_person, task.balanced_over(), rng=settings.rng("shares"))
    pictures = _Pictures(list(blocks.values()))
    study = study_of(materials) | {
        "columns": COLUMNS,
        "too_fast_ms": TOO_FAST_MS,
        "spoiling_marks": spoiling_marks(trials.paradigm),
        "paradigm": trials.paradigm,
        "layouts": [vars(layout) for layout in pictures.layouts],
        "letters": display.LETTERS[: trials.positions],
        "trials": {phase: pictures.listed(*block) for phase, block in blocks.items()},
        "practice_answers": practice[0].answers.tolist(),
        "shares": [share.tolist() for share in shares],
    }
    content[_STUDY] = f"{_ASSIGNMENT}{json.dumps(study, separators=(',', ':'))};\n"
    kept = _edited(folder, task.name)
    page = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    page.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    defaults = {name: page.from_string(_site(name)).render(trials=trials, easy=practice[0]) for name in _LABS}
    content |= {name: text for name, text in defaults.items() if name not in kept}
    content[_ENGLISH] = _ENGLISH_HEAD + defaults["texts.js"].partition("const TEXTS")[2]
    content |= pictures.files()
    content[jzip.FILE] = jzip.jzip(task.name, content | {name: (folder / name).read_bytes() for name in kept})
    write_folder(folder, "experiment", content)
    sizes = " or ".join(map(str, sorted({len(share) for share in shares})))
    part = f"{sizes} of {len(trials):,} trials, as one of {len(shares)} share(s)"
    say(f"Wrote {folder / 'index.html'}. Each participant gets {part}.")
    say(f"Kept your {' and '.join(kept)}." if kept else f"Put your consent text in {folder / _LABS[0]}.")
    say(f"For JATOS, import {folder / jzip.FILE}. To renew it after an edit, run this command again.")
    _advise(folder, defaults["texts.js"])


def read_study(folder: Path) -> dict[str, Any]:
    """Return what an exported experiment's page knows of its task and its trials."""
    script = (folder / _STUDY).read_text(encoding="utf-8")
    study: dict[str, Any] = json.loads(script.removeprefix(_ASSIGNMENT).strip(";\n"))
    return study


def _advise(folder: Path, default_texts: str) -> None:
    """Say what the lab's two files need, since they may have been written for an earlier release."""
    texts, settings = ((folder / name).read_text(encoding="utf-8", errors="replace") for name in _LABS)
    present = re.findall(r"""(?m)(?:^|[{,])\s*["']?(\w+)["']?\s*:""", texts)
    if lacking := [line for line, name in re.findall(r"(?m)^(  (\w+): .*,)$", default_texts) if name not in present]:
        warn(f"texts.js lacks {len(lacking)} sentence(s), which the page will show in English.")
        say("To translate them, add these lines to texts.js, below `const TEXTS = {`:")
        print("\n".join(lacking))
    if re.search(r"""(?m)^\s*completion_url\s*:\s*["'`]http""", settings):
        warn("settings.js has a completion_url, so the page starts only under JATOS: nothing else delivers answers.")


def _is_program(name: str) -> bool:
    return name.endswith((".html", ".css", ".js")) and name not in _LABS


def _site(name: str) -> str:
    return (_SITE / name).read_text(encoding="utf-8")


def _edited(folder: Path, task: str) -> list[str]:
    """Return which of its two files the lab has edited. They are kept only for the task that they were written for."""
    written = read_ledger(folder, "experiment")
    edited = [
        name
        for name in _LABS
        if (folder / name).is_file() and text_digest((folder / name).read_bytes()) not in written.get(name, [])
    ]
    before = task
    with suppress(OSError, ValueError, KeyError):
        before = read_study(folder)["task"]
    if before != task:
        raise UsageError(f"{folder} holds an experiment on {before}. Choose another --out.")
    return edited


class _Pictures:
    """This holds every image that is shown, at one size, under names that say nothing."""

    def __init__(self, blocks: list[tuple[Trials, Stimuli]]) -> None:
        self.named: dict[str, tuple[Stimuli, int]] = {}
        sizes = {
            stimuli.image(index).size
            for trials, stimuli in blocks
            for index in {*trials.options.ravel().tolist(), *([] if trials.samples is None else trials.samples)}
        }
        positions = blocks[0][0].positions
        # The first is a chat model's. The page takes one of the others on a screen of another shape.
        self.layouts = [display.lay_out(positions, list(sizes), across) for across in (None, *range(1, positions + 1))]

    def listed(self, trials: Trials, stimuli: Stimuli) -> list[dict[str, Any]]:
        listed = []
        for row, options in enumerate(trials.options.tolist()):
            # A picture that a trial shows twice gets two names, or the names alone would tell which are alike.
            met: Counter[str] = Counter()
            names = []
            for index in [*options, *([] if trials.samples is None else [trials.samples[row]])]:
                met[stimuli.digests[index]] += 1
                names.append(digest("file", stimuli.digests[index], met[stimuli.digests[index]])[:12])
                self.named[names[-1]] = stimuli, index
            sample = {"sample": names.pop()} if trials.samples is not None else {}
            listed.append({"id": int(trials.ids[row]), "options": names, **sample})
        return listed

    def files(self) -> dict[str, bytes]:
        made = {}
        with progress("pictures", len(self.named)) as advance:
            for name, (stimuli, index) in self.named.items():
                made[f"images/{name}.png"] = png(display.panel(stimuli.image(index), self.layouts[0]))
                advance(1)
        return made
