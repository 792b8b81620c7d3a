"""Stand-ins with known habits get their known scores."""

import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import bench
from bench.api.stimuli import pixel_digest
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from stand_in import completion


def rarest(values):
    counts = Counter(values.values())
    return min(values, key=lambda letter: counts[values[letter]])


def odd_hue(request):
    return rarest({k: round(im.convert("HSV").getpixel((32, 32))[0] / 7.1) for k, im in request.panels.items()})


@pytest.fixture(scope="module")
def known():
    """What each stimulus is, by its very pixels."""
    pools = [prepare(registry().task(name), ProtocolOptions(quick=True)).stimuli for name in ("gt", "oddball", "dmts")]
    columns = zip(pools, ("role", "variant", "shape"), strict=True)
    return {
        image: what for pool, column in columns for image, what in zip(pool.digests, pool.table[column], strict=True)
    }


def test_a_model_that_finds_the_answer_in_the_png_is_always_right(serve, cli, known):
    def looks(request):
        def what(image):
            return known.get(pixel_digest(image), pixel_digest(image))

        if len(request.panels) == 2:
            return max(request.panels, key=lambda k: ndimage.label(np.asarray(request.panels[k])[..., 0] == 255)[1])
        if len(request.images) == 2:
            return next(k for k, image in request.panels.items() if what(image) == what(request.images[0]))
        if request.images[0].width < 400:
            return odd_hue(request)
        return rarest({letter: what(image) for letter, image in request.panels.items()})

    server = serve(looks)
    run = cli("run", "-m", "chat:stand-in", "-t", "all", "--budget=24", "--quick", "--json")
    assert run.status == 0, run.err
    assert "skips numerosity" in run.err, run.err
    found = {each["task"]: {name: m["value"] for name, m in each["measures"].items()} for each in run.json()}
    assert list(found) == ["gt", "dmts", "oddball", "colour", "comparison"]
    for task, own in found.items():
        assert own["level" if task == "colour" else "accuracy"] == 1, task
        assert own["control_accuracy"] == 1, task
        assert own["unanswered"] == 0, task
        assert own["position_bias"] == 0, task
    first_said = run.err.index(f"{len(server.requests) - 3} requests are still needed")
    assert first_said < run.err.index(f"{100 * len(server.requests):,} tokens in and {2 * len(server.requests)} out")
    assert found["gt"]["adult_level"] == 1
    assert found["comparison"]["acuity_match"] == 0
    words = {part["text"] for each in server.requests for part in each.body["messages"][0]["content"] if "text" in part}
    assert len(words) == 5
    assert {key for each in server.requests for key in each.body} == {"model", "messages", "logprobs", "top_logprobs"}


@pytest.mark.usefixtures("undrawn")
def test_a_model_with_a_favourite_position_scores_chance_and_shows_its_bias(serve):
    serve(lambda _: "Panel C.")
    (result,) = bench.run("chat:stand-in", "oddball", budget=132, quick=True)
    values = {name: result.measures[name].value for name in ("position_bias", "control_accuracy")}
    assert values == pytest.approx({"position_bias": 1, "control_accuracy": 1 / 6})
    assert result.measures["accuracy"].value == pytest.approx(1 / 6)
    assert result.measures["position_bias"].p < 1e-9
    assert result.breakdowns["choices_by_position"]["C"].value == 1


@pytest.mark.parametrize("every", [10, 4])
def test_an_unreadable_reply_earns_chance_and_too_many_leave_no_score(every, serve, cli):
    trials = itertools.count(1)

    def sometimes(request):
        return "=Don't know\r\0\ud83d" if request.is_follow_up or next(trials) % every == 0 else odd_hue(request)

    serve(sometimes)
    (found,) = cli("run", "-m", "chat:stand-in#parallel=1", "-t", "colour", "--budget=60", "--json").json()
    table = pd.read_csv(found["file"].replace(".json", ".responses.csv"))
    silent = table[table["unanswered"] == 1]
    assert set(silent["correct"]) == {0.25}
    assert silent["choice"].isna().all()
    assert set(silent["text"]) == {"'=Don't know\n\ufffd?"}
    assert found["measures"]["unanswered"]["value"] == pytest.approx(1 / every)
    level = found["measures"]["level"]
    assert level["value"] == pytest.approx(0.9, abs=0.05) if every == 10 else "25% of the trials" in level["reason"]
    (again,) = cli("rescore", "-t", "colour", "--out=again", "--json").json()
    assert again["measures"] == found["measures"]


def test_log_probabilities_at_the_final_answer_are_the_scores(serve, tmp_path):
    def token(text, **others):
        listed = [{"token": f" {other}", "logprob": math.log(p)} for other, p in others.items()]
        return {"token": text, "logprob": math.log(others.get(text.strip(), 0.9)), "top_logprobs": listed}

    tokens = [token("Not"), token(" A", A=0.9, D=0.1), token(". Answer:"), token(" B", C=0.5, B=0.3, a=0.1, The=0.01)]
    serve(lambda _: completion("Not A. Answer: B", logprobs={"content": tokens}))
    bench.run("chat:stand-in", "colour", budget=4, out=tmp_path / "results")
    table = pd.read_csv(next(tmp_path.rglob("*.responses.csv")))
    np.testing.assert_allclose(np.exp(table.filter(like="score_")), [[0.01, 0.3, 0.5, 0.01]] * 4)
    assert list(table["choice"]) == [2] * 4


def test_each_task_has_its_own_default_budget_and_settings_are_part_of_the_result(serve, monkeypatch):
    server = serve(lambda _: "A")
    monkeypatch.setattr(registry().task("colour"), "default_budget", 7)
    specs = ["chat:stand-in#parallel=2", "chat:stand-in#seed=1#temperature=0.0", "chat:/home/ann/models/stand-in"]
    plain, cold, local = bench.run(specs, "colour")
    assert plain.protocol.budget == 7
    assert plain.model == "chat:stand-in"
    assert cold.model == "chat:stand-in#seed=1#temperature=0"
    assert "Which patch has another colour" in plain.setup.asking["instruction"]
    assert len({plain.key, cold.key, local.key}) == 3
    assert "ann" not in local.model_dump_json().replace("ann" + "ot", "")
    sent = Counter((each.body.get("temperature"), each.body.get("seed")) for each in server.requests)
    assert sent[None, None] == 2 * sent[0, 1] > 0


def test_check_shows_a_display_its_instruction_and_the_replies(serve, cli):
    server = serve(
        lambda request: f"\x1b[31m[bold]Answer: {rarest({k: pixel_digest(i) for k, i in request.panels.items()})}"
    )
    done = cli("check", "chat:stand-in")
    assert done.status == 0
    assert len(server.requests) == 4
    assert "\x1b" not in done.out
    for shown in ("check.png", "Which one is different?", r"\x1b[31m[bold]Answer", "4 of 4, and 4 right"):
        assert shown in done.out
    serve(lambda _: "I see no image.")
    assert cli("check", "chat:stand-in").status == 1
