"""A tiny task and tiny models, so that tests of the core take milliseconds."""

import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import bench
from bench_colour import Colour as Colour

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "leaderboard" / "results"
BENCH = [sys.executable, "-m", "bench"]


class Bars(bench.Task):
    name = "bars"
    headline = "r"
    paradigm = "odd_one_out"
    self_contained = True

    def __init__(self, name="bars"):
        self.name = name
        self.measures = {"r": bench.MeasureInfo("r with length", 0, 1), "hit": bench.MeasureInfo("one choice")}
        self.options = {"ink": ("black", "grey")}

    def stimuli(self, settings):
        pixels = np.full((8 if settings.quick else 12, 32, 32), 255, dtype=np.uint8)
        for place, image in enumerate(pixels):
            image[10 + settings.seed : 20, 2 : 6 + 2 * place] = 128 * (settings.options["ink"] == "grey")
        return bench.Stimuli.from_images({"length": range(len(pixels))}, map(Image.fromarray, pixels))

    def read_stimuli(self, folder, settings):
        paths = sorted(folder.glob("*.png"))
        return bench.Stimuli.from_files({"file": [path.name for path in paths], "length": range(len(paths))}, paths)

    def read_human(self, path):
        import pandas as pd

        return pd.read_csv(path)

    def score(self, subject, stimuli, settings):
        from bench.api import stats

        near, length = subject.similarity([0], range(len(stimuli)))[0], -stimuli.table["length"]
        replicates = stats.pearson(near, length, stats.resample_counts(settings.rng("resamples"), len(near), 100))
        hit = subject.odd_one_out([[0, 1, 2, 3, 4, len(near) - 1]])[0, -1]
        measures = {"r": stats.bootstrap(stats.pearson(near, length), replicates), "hit": bench.Measure(hit, hit, hit)}
        return bench.Score(measures, stimuli.table.assign(similarity=near), replicates)


class Counting:
    """An encoder that counts the stimuli that it is shown, probes apart."""

    def __init__(self, power=1.0):
        self.power, self.seen = power, 0

    def __call__(self, images):
        self.seen += len(images) * (len(images) > 3 or (images[:, 0] == 255).all())
        return (255.0 - images.mean(axis=(1, 3))) ** self.power + 1

    def model(self, name="counting", fingerprint="w1", **facts):
        return bench.Model(name, lambda: bench.Encoder(self, 32), fingerprint and (lambda: fingerprint), **facts)


class Scripted(bench.Subject):
    """Always the same position, or no answer."""

    def __init__(self, position):
        self.position = position

    def respond(self, trials, stimuli):
        return bench.Responses.from_choices(trials, [self.position] * len(trials))


class Knows(bench.Subject):
    """Right on a share of the trials or, in the colour task, from a step on. Otherwise wrong."""

    def __init__(self, share=1, from_step=0):
        self.share, self.from_step = share, from_step

    def respond(self, trials, stimuli):
        right = (trials.ids * 0.618034 % 1 < self.share) & (
            np.asarray(trials.conditions.get("step", 0)) >= self.from_step
        )
        return bench.Responses.from_choices(trials, (trials.answers + ~right) % trials.positions)


def scored(task, subject, pool, settings):
    """The engine's score for a subject on any pool."""
    from bench.engine.materials import Materials
    from bench.engine.scoring import score_subject

    return score_subject(Materials(task=task, settings=settings, pool=lambda: pool, pool_hash="any"), subject)


def trials_of(task, pool, settings):
    """The trials that the engine deals on any pool."""
    from bench.engine.materials import Materials

    return Materials(task=task, settings=settings, pool=lambda: pool, pool_hash="any").trials


def measured(task, responses, settings):
    """The task's measures of those responses, with the engine's match with each group."""
    from bench.engine.groups import set_against

    score, people = task.measure(responses, settings), set_against(task, responses, settings, single=None, stimuli="")
    return replace(score, people=people, breakdowns={**score.breakdowns, **(people.breakdowns() if people else {})})


def people_in(path, task, **declared):
    """A lab's table as `--human` reads it."""
    from bench.api.declarations import Declarations
    from bench.engine.people import read_people
    from bench.humans.options import PeopleOptions

    return read_people(task, PeopleOptions(path, Declarations.of(**declared)))


def tiny_net(seed=0):
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        layers = [torch.nn.Conv2d(3, 6, 5, 4), torch.nn.BatchNorm2d(6), torch.nn.ReLU(), torch.nn.Dropout(0.5)]
        return torch.nn.Sequential(*layers, torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())


def features(model, layer=None, **options):
    """A model's features for the toy task's stimuli; by layer, if several are asked for."""
    from bench.encoding.features import Features
    from bench.encoding.options import EncodingOptions, layers_of
    from bench.engine.registry import registry

    model = bench.resolve(model)[0] if isinstance(model, str) else model
    options = EncodingOptions(layers=layers_of(layer), **{"device": "cpu", "eager": True} | options)
    found = Features(model, options, force=True, adopt=registry().adopt).of(Bars().stimuli(Bars().settings()), "test")
    return found if layer == "all" or isinstance(layer, list) else found[layer or "default"]


def command(*arguments, **options):
    """Runs `bench` in a process of its own."""
    return subprocess.run([*BENCH, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def blocks(page, language):
    """The code in a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def normalised(size, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    """The toy task's stimuli, as a network takes them."""
    import torch

    images = Bars().stimuli(Bars().settings()).images()
    pixels = np.stack([image.convert("RGB").resize((size, size), Image.Resampling.BICUBIC) for image in images])
    return torch.tensor((pixels / 255 - mean) / std, dtype=torch.float32).permute(0, 3, 1, 2)


def assert_same_features(found, expected, tolerance=1e-4):
    """To a share of the largest feature."""
    expected = np.asarray(expected.detach() if hasattr(expected, "detach") else expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())
