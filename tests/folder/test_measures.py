"""Simulated participants with known choices and ratings are recovered, and the intervals cover the truth."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import special
from scipy.stats import rankdata, spearmanr

import bench
from bench.api import stats
from bench.api.people import HumanData
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench.engine.registry import registry
from bench.folder import margins, measures
from bench.folder.design import Design
from bench.humans import rated

RUNS = int(os.environ.get("COVERAGE_RUNS", "80"))
SETTINGS = bench.Settings("simulated")


def files(pictures, prefix="option"):
    return {f"{prefix}_{place}": [f"{n}.png" for n in column] for place, column in enumerate(np.transpose(pictures), 1)}


def triplets(rng, pictures, count):
    return rng.random((count, pictures)).argsort(axis=1)[:, :3]


def odd_ones(features, options):
    return bench.Subject(features).odd_one_out(options).argmax(axis=1)


def test_a_table_of_answers_gives_the_level_and_each_conditions_accuracy(study, encoder):
    rng = np.random.default_rng(0)
    features, options = rng.normal(size=(40, 5)), np.unique(np.sort(triplets(rng, 40, 200)), axis=0)[:180]
    hard = np.arange(180) < 60
    rows = files(options) | {"answer": (odd_ones(features, options) + hard) % 3 + 1, "Step Size": np.where(hard, 2, 10)}
    (result,) = bench.run(encoder(features), study(rows, toml='conditions = ["Step Size"]'))
    assert result.about.headline == "level"
    assert result.headline.value == pytest.approx(0.5)
    assert {level: m.value for level, m in result.breakdowns["accuracy_by_step_size"].items()} == {"2": 0, "10": 1}


def test_people_who_copy_a_model_agree_with_it_and_err_with_it(study, encoder):
    rng = np.random.default_rng(0)
    features, options = rng.normal(size=(40, 5)), np.unique(triplets(rng, 40, 100), axis=0)
    chosen = odd_ones(features, options)
    trials = pd.DataFrame(files(options)).assign(answer=(chosen + (rng.random(len(chosen)) < 0.3)) % 3 + 1)
    copies = [trials.assign(group="adults", participant=f"Secret {n}", choice=chosen + 1) for n in range(4)]
    guessers = [trials.assign(group="kids", participant=n, choice=rng.integers(1, 4, len(trials))) for n in range(4)]
    (result,) = bench.run(encoder(features), study(pd.concat(copies + guessers)))
    adults, kids = result.people.groups.values()
    assert result.headline.value == pytest.approx(1)
    assert result.measures["choice_agreement"].value == pytest.approx(1)
    assert adults.error_consistency.value == pytest.approx(1)
    assert kids.measures["choice_agreement"].low < 1 / 3 < kids.measures["choice_agreement"].high
    assert "Secret" not in result.model_dump_json()


def test_in_a_triplet_study_the_scale_ends_at_one_persons_agreement_with_the_others(study, encoder):
    rng = np.random.default_rng(0)
    features, options = rng.normal(size=(40, 5)), np.unique(np.sort(triplets(rng, 40, 60)), axis=0)
    odd = options[np.arange(len(options)), odd_ones(features, options)]
    other = np.where(options[:, 0] == odd, options[:, 1], options[:, 0])
    # Nine of twelve people take the model's choice, and each sees the pictures in an order of their own.
    people = [
        pd.DataFrame(files(rng.permuted(options, axis=1))).assign(participant=n, choice=[f"{p}.png" for p in picked])
        for n, picked in enumerate((odd, odd, odd, other) * 3)
    ]
    (result,) = bench.run(encoder(features), study(pd.concat(people)))
    assert {name: m.value for name, m in result.measures.items()} == pytest.approx(
        {"human_match": 1, "choice_agreement": 0.75, "people_agreement": 0.75}
    )
    (alone,) = bench.run(encoder(features), study(people[0]))
    assert "no two people" in alone.headline.reason


def test_people_who_are_added_to_a_triplet_study_need_no_new_run(study, encoder, tmp_path):
    rng = np.random.default_rng(0)
    model, trials = encoder(rng.normal(size=(40, 5))), pd.DataFrame(files(triplets(rng, 40, 60)))
    people = [trials.assign(participant=n, choice=rng.integers(1, 4, 60)) for n in range(5)]
    bench.run(model, study(pd.concat(people[:2])), out=tmp_path / "r")
    (again,) = bench.rescore(folder := study(pd.concat(people)), results=tmp_path / "r", published=False)
    assert again.measures == bench.run(model, folder)[0].measures


@pytest.mark.parametrize("column", ["similarity", "dissimilarity"])
def test_ratings_on_each_raters_own_scale_give_the_partial_rank_correlation(column, study, encoder):
    rng = np.random.default_rng(0)
    features, (first, second) = rng.normal(size=(20, 6)), np.triu_indices(20, 1)
    apart, size = 1 - bench.Subject(features).similarity(range(20))[first, second], rng.random(len(first))
    felt = apart + size + 0.3 * rng.normal(size=len(first))
    signed = felt if column == "dissimilarity" else -felt
    raters = [
        pd.DataFrame(files(np.transpose(pair), "image")).assign(participant=n, size=size, **{column: gain * signed + n})
        for n, (gain, pair) in enumerate([(1, (first, second)), (70, (second, first))])
    ]
    toml = 'controls = ["size"]\nscale_each_rater = true'
    (result,) = bench.run(encoder(features), study(pd.concat(raters), "similarity", toml))
    partial = stats.pearson(rankdata(apart), rankdata(felt), controls=rankdata(size))
    assert result.headline.value == pytest.approx(partial)
    assert result.measures["rating_r"].value == pytest.approx(spearmanr(apart, felt).statistic)


def test_the_default_trials_of_gt_as_a_folder_give_each_baseline_its_accuracy(tmp_path):
    materials, folder = prepare(registry().task("gt"), ProtocolOptions(quick=True, budget=90)), tmp_path / "panels"
    stimuli, trials = materials.stimuli, materials.trials
    names = stimuli.table["file"].to_numpy()
    for index in np.unique(trials.options):
        (folder / names[index]).parent.mkdir(parents=True, exist_ok=True)
        stimuli.image(index).save(folder / names[index], compress_level=0)
    rows = pd.DataFrame(names[trials.options], columns=[f"option_{n}" for n in range(1, 7)])
    rows.assign(answer=trials.answers + 1, concept=trials.conditions["concept"]).to_csv(folder / "trials.csv")
    (folder / "task.toml").write_text('paradigm = "odd_one_out"\nconditions = ["concept"]')
    for model in ("pixels", "lowlevel"):
        built_in, ours = bench.run(model, ["gt", folder], quick=True, budget=90)
        for concept, accuracy in built_in.breakdowns["accuracy_by_concept"].items():
            assert ours.breakdowns["accuracy_by_concept"][concept].value == pytest.approx(accuracy.value)


def test_the_dmts_studys_own_pictures_and_trials_run_as_a_folder(originals, tmp_path):
    folder, rows = tmp_path / "sable-meyer", pd.read_csv(originals / "dmts" / "trials.csv")
    shutil.copytree(originals / "dmts" / "stimuli", folder)
    shapes = ["target", "response", *(f"choice{n}" for n in range(1, 7))]
    rows[shapes] += ".png"
    rows.assign(answer=rows["target"], shape=rows["target"]).to_csv(folder / "trials.csv", index=False)
    options = "".join(f'option_{n} = "choice{n}"\n' for n in range(1, 7))
    toml = 'paradigm = "match_to_sample"\nconditions = ["shape"]\n[columns]\nsample = "target"\nchoice = "response"\n'
    (folder / "task.toml").write_text(toml + options)
    (result,) = bench.run("pixels", folder)
    people = result.people.groups["people"]
    assert result.measures["accuracy"].value == 1, "the sample is the very picture that is among the options"
    assert result.measures["choice_agreement"].value == pytest.approx(people.accuracy.value)
    assert people.trials == 7630


def simulated_choices(rng, pictures, trials, people, *, shared, has_answers=True):
    """Pictures differ in how hard they make a trial, for people and in part for the model."""
    options = triplets(rng, pictures, trials) if shared else np.arange(3 * trials).reshape(-1, 3)
    for_people, for_model = rng.normal(size=(2, options.max() + 1))[:, options].sum(axis=2) / np.sqrt(3)
    answers = rng.integers(3, size=trials)
    dealt = bench.Trials("odd_one_out", "", options, answers, pd.DataFrame(index=range(trials)))

    def choices(ease):
        return (answers + (rng.random(ease.shape) > special.ndtr(ease)) * rng.integers(1, 3, ease.shape)) % 3

    chosen = choices(0.7 + 0.8 * for_people + 0.4 * rng.normal(size=(people, 1)))
    person, trial = np.indices(chosen.shape).reshape(2, -1)
    rows = {"group": "people", "participant": person + 1, "trial": trial, "choice": chosen.ravel() + 1, "trials": 1.0}
    group = HumanData(pd.DataFrame(rows).assign(correct=1.0 * (chosen == answers).ravel()), "people", "").groups[
        "people"
    ]
    responses, design = (
        bench.Responses.from_choices(dealt, choices(0.4 + 0.7 * for_people + 0.5 * for_model)),
        Design(dealt, has_answers),
    )
    level = measures.of_answers(design, responses, SETTINGS).measures if has_answers else {}
    return {**level, **measures.match(design, responses, group, SETTINGS).measures}


def simulated_margins(rng, pictures, trials, people, *, shared):
    """Each sample is its right option, and people err more as the foil comes nearer, in a space like the model's."""
    options = triplets(rng, pictures, trials)[:, :2] if shared else np.arange(2 * trials).reshape(-1, 2)
    options = np.unique(options, axis=0)
    places, extra = rng.normal(size=(2, options.max() + 1, 3))
    felt, seen = (np.linalg.norm(p[options[:, 0]] - p[options[:, 1]], axis=1) for p in (places, places + 0.7 * extra))
    first = np.zeros(len(options), dtype=int)
    dealt = bench.Trials("match_to_sample", "", options, first, pd.DataFrame(index=range(len(first))), options[:, 0])
    right = rng.random((people, len(first))) < special.ndtr(0.5 * felt + 0.4 * rng.normal(size=(people, 1)))
    person, trial = np.indices(right.shape).reshape(2, -1)
    rows = pd.DataFrame({"participant": person + 1, "trial": trial, "trials": 1.0, "correct": 1.0 * right.ravel()})
    responses = bench.Responses.from_scores(dealt, np.column_stack([first, -seen]))
    return margins.margin_r(Design(dealt, True), responses, rows, SETTINGS).measures


def simulated_ratings(rng, pictures, people):
    (first, second), (places, extra) = np.triu_indices(pictures, 1), rng.normal(size=(2, pictures, 3))
    felt, size = np.linalg.norm(places[first] - places[second], axis=1), np.abs(places[first, 0] - places[second, 0])
    seen = places + 0.8 * extra
    pairs = pd.DataFrame({"first": first, "second": second, "size": size})
    person, pair = np.nonzero(rng.random((people, len(pairs))) < 0.3)
    # Raters differ in how much they go by the control.
    rating = felt[pair] + 0.5 * rng.normal(size=people)[person] * size[pair] + 0.6 * rng.normal(size=len(pair))
    rows = pairs.iloc[pair, :2].assign(
        group="people", participant=person + 1, rating=rating, trials=1.0, correct=np.nan
    )
    group = HumanData(rows.reset_index(drop=True), "people", "").groups["people"]
    responses = pairs[rated.PAIR].assign(dissimilarity=np.linalg.norm(seen[first] - seen[second], axis=1))
    return rated._match(pairs, responses, group, SETTINGS).measures


@pytest.mark.parametrize(
    "simulate",
    [
        pytest.param(lambda rng: simulated_choices(rng, 0, 80, 12, shared=False), id="own pictures"),
        pytest.param(lambda rng: simulated_choices(rng, 40, 300, 12, shared=True), id="shared pictures"),
        pytest.param(lambda rng: simulated_choices(rng, 40, 300, 12, shared=True, has_answers=False), id="triplets"),
        pytest.param(lambda rng: simulated_ratings(rng, 30, 20), id="ratings"),
        pytest.param(lambda rng: simulated_margins(rng, 0, 12, 20, shared=False), id="margins of few items"),
        pytest.param(lambda rng: simulated_margins(rng, 0, 80, 12, shared=False), id="margins, own pictures"),
        pytest.param(lambda rng: simulated_margins(rng, 36, 216, 30, shared=True), id="margins, shared pictures"),
        pytest.param(lambda rng: simulated_margins(rng, 12, 130, 40, shared=True), id="margins, few pictures"),
    ],
)
def test_the_intervals_cover_what_fresh_pictures_and_people_give(simulate):
    rng = np.random.default_rng(0)
    runs = [simulate(rng) for _ in range(RUNS)]
    for name in runs[0]:
        value, low, high = np.array([[run[name].value, run[name].low, run[name].high] for run in runs], dtype=float).T
        covered = np.mean((low <= value.mean()) & (value.mean() <= high))
        width = np.mean(high - low) / (2 * 1.96 * value.std())
        print(f"\n{name}: truth {value.mean():.2f}, covered {covered:.3f}, {width:.2f} times the needed width")
        assert covered >= (0.92 if RUNS >= 400 else 0.88), name
        assert width < 1.6, name


def test_the_cost_of_a_large_pool_does_not_grow_with_its_square(monkeypatch):
    rng = np.random.default_rng(0)
    subject, options = bench.Subject(rng.normal(size=(7000, 4))), rng.integers(7000, size=(5000, 3))
    expected, similarity, sizes = subject.unit[options], subject.similarity, []
    monkeypatch.setattr(subject, "similarity", lambda *rows: sizes.append((found := similarity(*rows)).size) or found)
    totals = np.einsum("tad,tbd->ta", expected, expected)
    assert (subject.odd_one_out(options).argmax(axis=1) == totals.round(9).argmin(axis=1)).mean() > 0.999
    assert sum(sizes) < 40 * options.size
