import json
import weakref

import numpy as np
import pytest
from PIL import Image

import bench
from toys import Bars, Counting, command, tiny_net

pytestmark = pytest.mark.usefixtures("cache")


def test_a_repeat_run_computes_nothing_and_gives_the_same():
    encoder = Counting()
    (first,) = bench.run(encoder.model(), Bars())
    (again,) = bench.run(encoder.model("another name"), Bars())
    assert encoder.seen == 12
    assert again.provenance.engine == "cached"
    assert again.measures == first.measures
    assert again.replicates == first.replicates
    bench.run(encoder.model(), Bars(), force=True)
    assert encoder.seen == 24


def test_one_changed_pixel_recomputes_that_image(tmp_path):
    encoder, folder = Counting(), tmp_path / "own"
    folder.mkdir()
    for place, image in enumerate(Bars().stimuli(Bars().settings()).images()):
        image.save(folder / f"{place:02}.png")
    (before,) = bench.run(encoder.model(), Bars(), stimuli=folder, out=tmp_path / "r")
    with Image.open(folder / "05.png") as image:
        image.putpixel((30, 30), 254)
        image.save(folder / "05.png")
    (after,) = bench.run(encoder.model(), Bars(), stimuli=folder, out=tmp_path / "r")
    assert encoder.seen == 13
    assert after.headline.value != before.headline.value
    assert len(bench.load_results(tmp_path / "r")) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda d: d[:-900] + bytes(90) + d[-810:]]
)
def test_damaged_cache_files_are_recomputed(damage, cache):
    encoder = Counting()
    (before,) = bench.run(encoder.model(), Bars())
    for path in cache.rglob("*.*"):
        path.write_bytes(damage(path.read_bytes()))
    (after,) = bench.run(encoder.model(), Bars())
    assert encoder.seen == 24
    assert after.measures == before.measures


@pytest.mark.parametrize("fingerprint", [None, "never changes"])
def test_a_functions_vectors_do_not_outlive_a_change_to_it(fingerprint, tmp_path):
    scores = [bench.run(Counting(power).model(fingerprint=fingerprint), Bars(), out=tmp_path) for power in (1, 0.01)]
    assert scores[0][0].headline.value != scores[1][0].headline.value


def test_a_function_without_a_fingerprint_is_never_cached():
    encoder = Counting()
    for _ in range(2):
        bench.run(encoder.model(fingerprint=None), Bars())
    assert encoder.seen == 24


def test_a_change_that_the_probes_cannot_see_is_caught_by_the_source(site, tmp_path):
    source = """
import bench, toys
def embed(images):
    vectors = toys.Counting()(images)
    vectors[(images[:, 0] == 255).all(axis=(1, 2)) & (images[:, 15, 2] == 0).all(axis=1), 0] = {}
    return vectors
@bench.hookimpl
def bench_models(): return [bench.Model("mine", lambda: bench.Encoder(embed, 32), lambda: "same")]
@bench.hookimpl
def bench_tasks(): return [toys.Bars()]
"""
    runs = [
        command("run", "-m", "mine", "-t", "bars", "--json", env=site("mine", source.format(n)), cwd=tmp_path)
        for n in (1, 900)
    ]
    first, second = (json.loads(run.stdout)[0]["measures"]["r"]["value"] for run in runs)
    assert first != second


def test_a_setting_outside_the_weights_is_not_mistaken_for_the_same_network():
    import torch

    class Shifted(torch.nn.Module):
        def __init__(self, shift):
            super().__init__()
            self.net, self.shift = tiny_net(), shift

        def forward(self, images):
            return self.net(images) + self.shift

    first, second = (bench.run(Shifted(shift), Bars(), size=32, eager=True)[0] for shift in (0, 5))
    assert first.headline.value != second.headline.value


def test_results_that_differ_in_any_condition_never_overwrite_each_other(tmp_path):
    (tmp_path / "human.csv").write_text("a\n1\n")
    changes = [{}, {"layer": "1"}, {"size": 48}, {"precision": "bfloat16"}, {"seed": 1}, {"quick": True}]
    changes += [{"human": tmp_path / "human.csv"}, {"options": {"ink": "grey"}}]
    base = {"size": 32, "eager": True, "out": tmp_path / "r"}
    scores = [bench.run(tiny_net(), Bars(), **base | change)[0].headline.value for change in changes]
    bench.run(tiny_net(seed=1), Bars(), **base)
    own = {"odd_one_out": bench.Decision("first", lambda features, trials: -trials, lambda: "w")}
    (decided,) = bench.run(bench.Model("Sequential", tiny_net, decisions=own), Bars(), **base)
    assert len(bench.load_results(tmp_path / "r")) == len(changes) + 2
    assert len(set(scores)) == len(changes) - 1  # The toy task ignores its human table.
    assert decided.setup.decision == "first"
    assert decided.measures["hit"].value == 0


def test_batch_size_and_task_order_change_no_measure(install):
    install(Bars())
    runs = [
        bench.run(tiny_net(), tasks, quick=True, size=32, eager=True, batch=batch, force=True).to_dataframe()
        for tasks, batch in ((["bars", "dmts"], 1), (["dmts", "bars"], 7))
    ]
    one, other = (run.sort_values(["task", "measure"])[["value", "low", "high"]].to_numpy(float) for run in runs)
    np.testing.assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("has_a_cycle", [False, True])
def test_a_large_network_is_freed_when_its_run_ends(has_a_cycle):
    import torch

    built = []

    def load():
        net = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 32 * 32, 400))
        net[1].owners = [net] if has_a_cycle else []
        built.append(weakref.ref(net[1]))
        return bench.Network(net, 32)

    bench.run(bench.Model("large", load), Bars(), eager=True)
    assert [layer() for layer in built] == [None]
