"""A small board with one of everything, which owes nothing to the published results."""

import numpy as np
from PIL import Image

import bench
from bench.api.hooks import Suite
from bench.api.result import GroupRecord, People
from bench.report.board.contents import Board
from bench.report.board.publish import write_board
from bench.store.model_facts import ModelFacts
from fakes import result
from toys import Bars

MARKUP = "<img src=x onerror=alert(1)> \"&%#=+'"
TASKS = ("one", "two", "three", "four", "five")
SUITE = Suite(TASKS[:4])
FACTS = {
    "zoo.vit_small": ModelFacts(
        name="Alpha ViT-S/16", training="self-supervised, on many millions of photos", objective="self-supervised"
    ),
    "resnet50.old": ModelFacts(
        name="Beta ResNet-50", training="supervised, on a thousand classes", objective="supervised"
    ),
}


class Pictured(Bars):
    headline, version = "score", "1"
    gist = "Which picture breaks the geometric rule?"

    def __init__(self, name):
        super().__init__(name)
        self.title = f"Geometric test {name}"
        self.measures = {
            "score": bench.MeasureInfo("the score", chance=0, people=1),
            "slope": bench.MeasureInfo("human-like is negative", lower_is_better=True, references={"owls": -0.5}),
        }

    def example(self):
        return Image.new("RGB", (720, 480), "grey")

    def figures(self, results):
        return {f"Figure of {self.name}": Image.new("RGB", (900, 700), "silver")}


def layered(outputs, **values):
    """Return results at the named inner layers, for each of a network's results at its output."""
    layers = []
    for output in outputs:
        for place, (layer, value) in enumerate(values.items(), 1):
            subject = output.subject.model_dump() | {"depth": place / len(values)}
            others = {name: measure for name, measure in output.measures.items() if name != "score"}
            layers.append(result(output.model, output.task, value, setup={"layer": layer}, measures=others, **subject))
    return layers


def with_groups(scored, **matches):
    """Return a result with a record for each group, from the value of its match and that value's noise."""
    record = {"participants": 28, "trials": 1232, "accuracy": bench.Measure(0.7), "ceiling": bench.Measure(0.95)}
    alike = {name: result("", "", *match) for name, match in matches.items()}
    groups = {
        name: GroupRecord(**record, measures={"r": match.headline}, replicates=match.replicates)
        for name, match in alike.items()
    }
    return scored.model_copy(update={"people": People(match="r", meaning="The match with each group", groups=groups)})


def on_every_task(model, value, noise=0.01, **facts):
    """Return results that equal `value` overall. On the task `five`, the order of the models is turned round."""
    slope = {"slope": bench.Measure(round(np.sin(9 * value), 2))}
    results = [
        result(model, task, 1 - value if task == "five" else value, noise, measures=slope, **facts) for task in TASKS
    ]
    results[0] = with_groups(results[0], adults=(value, noise), preschoolers=(0.9 - value, noise))
    return [scored.model_copy(update={"reference": "adults"}) for scored in results]


def everything():
    vit, resnet = (
        on_every_task("zoo.vit_small", 0.6, 0.05, parameters=22_000_000),
        on_every_task("resnet50.old", 0.55, -0.05, parameters=25_000_000),
    )
    seeds = [on_every_task(f"untrained#seed={seed}", 0.05 * seed, baseline=True) for seed in (1, 2, 3)]
    chat = {"setup": {"size": None, "asking": {"wording": "1"}}, "protocol": {"budget": 20}}
    return [
        *vit,
        *resnet,
        *layered(vit, **{"vision_model.encoder.layers.1": 0.2, "vision_model.encoder.layers.2": 0.65}),
        *layered(resnet, layer1=0.9, layer2=0.3),
        *(scored for run in seeds for scored in (*run, *layered(run, layer1=0.3, layer2=0.1))),
        *on_every_task("transformers:lab/convnext", 0.4),
        *on_every_task("plain", 0.2, baseline=True),
        *on_every_task(MARKUP, 0.3, note=MARKUP),
        *(
            scored
            for epoch in (1, 5)
            for scored in on_every_task(f"run@ep{epoch}", epoch / 20, series="run", epoch=epoch)
        ),
        result("zoo.vit_small", "two", 0.1, protocol={"style": "inverted"}),
        result("transformers:lab/convnext", "two", 0.5, protocol={"style": "inverted"}),
        result("chat:SmallTalker", "one", 0.1, **chat),
    ]


def write(folder, results, tasks=TASKS):
    installed = {name: Pictured(name) for name in tasks}
    write_board(Board(results, SUITE, left_out={}, tasks=installed, facts=FACTS), folder)
    return folder
