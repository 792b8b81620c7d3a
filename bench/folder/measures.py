"""This module gives the measures of a folder of choices."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from bench.api import stats
from bench.api.arrays import Floats, Indices
from bench.api.measures import Measure, MeasureInfo
from bench.api.people import Group
from bench.api.responses import Responses, share_credit
from bench.api.tables.cells import level_key
from bench.api.task import Score, Settings
from bench.folder import margins
from bench.folder.design import Design
from bench.humans import matching
from bench.humans.matching import Resampled, scaled_by_level
from bench.humans.resampling import correlation_influence, proportion, resampled_correlation

MOST_LEVELS = 200
"""A condition with more levels than this gets no accuracy for each."""
_ITEM = "(item)"
_NEVER_WRONG = "the sample is the very picture of the answer, and the subject never errs"


def describe(design: Design, *, has_people: bool, has_choices: bool) -> dict[str, MeasureInfo]:
    """Return the measures that a table gives, with the headline first."""
    over, chance = "conditions" if design.pattern else "trials", design.chance
    agreement = {"choice_agreement": MeasureInfo("the share of people's choices that equal the model's", chance)}
    if not design.has_answers:
        scale = "choice_agreement, on a scale from chance (0) to one person's agreement with the others (1)"
        among = MeasureInfo("how often one person's choice is the commonest choice of the others", chance)
        return {"human_match": MeasureInfo(scale, 0, 1), **agreement, "people_agreement": among}
    matched = {
        "human_match": MeasureInfo(
            "whether the model errs where people do: condition_r, scaled down as its accuracy falls from people's "
            "to chance",
            0,
            1,
        ),
        "condition_r": MeasureInfo(f"correlation with people's error rates, over the {over}", 0, 1),
    }
    answered = {
        "level": MeasureInfo("accuracy, on a scale from chance (0) to no errors (1)", 0),
        "accuracy": MeasureInfo("how often the right picture is picked", chance),
    }
    matched = {"margin_r": margins.INFO, **matched} if design.shows_its_answers else matched
    return (matched if has_people else {}) | answered | (agreement if has_choices else {})


def of_answers(design: Design, responses: Responses, settings: Settings) -> Score:
    """Return the level, and the accuracy overall and in each level of each condition."""
    table = responses.table
    credit, item = table["correct"].to_numpy(np.float64), design.item_of(table)

    def accuracy(rows: Indices) -> tuple[Measure, Floats]:
        influence = (credit[rows] - credit[rows].mean()) / len(rows)
        moved = design.items.deviations(influence, item[rows], None, settings.rng("resamples"))
        return proportion(credit[rows].mean(), moved, len(np.unique(item[rows])))

    overall, resampled = accuracy(np.arange(len(table)))
    ends = np.array([overall.value, overall.low, overall.high], dtype=np.float64)
    level, breakdowns = (ends - design.chance) / (1 - design.chance), {}
    for name in design.trials.conditions:
        if len(rows := table.groupby(name).indices) <= MOST_LEVELS:
            breakdowns[f"accuracy_by_{name}"] = {
                str(value): accuracy(rows[value])[0] for value in in_order(table[name])
            }
    measures = {"level": Measure(level[0], level[1], level[2], n=overall.n), "accuracy": overall}
    return Score(measures, replicates=(resampled - design.chance) / (1 - design.chance), breakdowns=breakdowns)


def match(design: Design, responses: Responses, group: Group, settings: Settings) -> Score:
    """Return the match with one group, on the trials that both met."""
    rows = group.trials[group.trials["trial"].isin(responses.table["trial"])]
    if rows.empty:
        headline = next(iter(describe(design, has_people=True, has_choices=False)))
        return Score({headline: Measure.undefined("the subject met none of the group's trials")})
    chosen = rows[rows["choice"] > 0]
    if not design.has_answers:
        return _agreement_among_people(design, responses, chosen, group, settings)
    if design.pattern:
        counts = responses.table[responses.table["trial"].isin(rows["trial"])]
        score = matching.over_conditions(counts, rows, design.pattern, chance=design.chance, settings=settings)
    else:
        credit = responses.table.groupby("trial")["correct"].mean()
        score = _over_items(design, credit.loc[rows["trial"]].to_numpy(np.float64), rows, settings)
    if design.shows_its_answers:
        by_margins = margins.margin_r(design, responses, rows, settings)
        unmatched = {"human_match": Measure.undefined(_NEVER_WRONG)} if responses.table["correct"].min() == 1 else {}
        score = replace(by_margins, measures={**by_margins.measures, **score.measures, **unmatched})
    if chosen.empty:
        return score
    agreement = _mean(design, _agrees(design, responses, chosen), chosen, settings)[0]
    return replace(score, measures={**score.measures, "choice_agreement": agreement})


def ceiling_of(design: Design, group: Group) -> Measure | None:
    if not design.has_answers:
        return None
    rows = group.trials.assign(**{_ITEM: design.item_of(group.trials)})
    # The halves are drawn by people's numbers, which must not depend on what the levels are called.
    answers = pd.util.hash_pandas_object(rows[[_ITEM, "choice", "correct", "trials"]], index=False)
    number = rows.groupby([answers.groupby(rows["participant"]).transform("sum"), "participant"]).ngroup()
    by = design.pattern if design.headline_is_over_conditions else [_ITEM]
    return matching.ceiling(rows.assign(participant=number), by)


def people_accuracy(design: Design, table: pd.DataFrame, group: Group) -> Floats:
    """Return the group's accuracy in the conditions of each row or, if the task has none, on its item."""
    conditions = design.trials.conditions
    if conditions.columns.empty:
        kind_of_trial = design.item_of(pd.DataFrame({"trial": design.trials.ids}))
    else:
        kind_of_trial = conditions.groupby(list(conditions), sort=False).ngroup().to_numpy()
    errors = matching.error_rates(group.trials.assign(**{_ITEM: kind_of_trial[group.trials["trial"]]}), [_ITEM])
    accuracies: Floats = 1 - errors.reindex(kind_of_trial[table["trial"]]).to_numpy()
    return accuracies


def in_order(levels: pd.Series) -> list[str]:
    """Return a condition's levels, with those that are numbers in the order of their size."""
    distinct = pd.DataFrame({"text": levels.unique()})
    numbers = pd.to_numeric(distinct["text"].map(partial(level_key, delimiter=";")), "coerce")
    return list(distinct.assign(number=numbers).sort_values(["number", "text"])["text"])


def _agrees(design: Design, responses: Responses, rows: pd.DataFrame) -> Floats:
    """Return the subject's share in the picture that was chosen on each row. A tie, or no answer, is shared out."""
    assert responses.options is not None
    choices, trial = responses.choices, responses.table["trial"].to_numpy()
    undecided = share_credit(np.zeros(responses.options.shape) if responses.scores is None else responses.scores)
    shares = np.where(choices[:, None] >= 0, np.eye(responses.options.shape[1])[choices], undecided)
    in_design = [
        (shares * (responses.options == shown[:, None])).sum(axis=1) for shown in design.trials.options[trial].T
    ]
    by_trial = pd.DataFrame(np.column_stack(in_design)).groupby(trial).mean()
    agrees: Floats = by_trial.loc[rows["trial"]].to_numpy()[np.arange(len(rows)), rows["choice"] - 1]
    return agrees


def _mean(design: Design, values: Floats, rows: pd.DataFrame, settings: Settings) -> tuple[Measure, Floats]:
    """Return the mean of a value from 0 to 1 over people's answers, and each row's influence on it."""
    weights = rows["trials"].to_numpy() / rows["trials"].sum()
    influence, items = weights * (values - weights @ values), len(np.unique(design.item_of(rows)))
    mean, _ = proportion(float(np.clip(weights @ values, 0, 1)), design.moved(influence, rows, settings), items)
    return mean, influence


def _over_items(design: Design, credit: Floats, rows: pd.DataFrame, settings: Settings) -> Score:
    """Return level times pattern over the items. `credit` is the subject's on the trial of each of people's rows."""
    item, trials = design.item_of(rows), rows["trials"].to_numpy()
    point = pd.factorize(item)[0]
    share, right = trials / np.bincount(point, trials)[point], rows["correct"].to_numpy() / trials
    subject, people = (np.bincount(point, share * values).astype(np.float64).round(12) for values in (credit, right))
    n, chance = len(people), design.chance
    if n < matching.FEWEST_CONDITIONS or people.std() <= stats.FLAT:
        reason = matching.NO_PATTERN if n >= matching.FEWEST_CONDITIONS else f"{n} trials are too few"
        return Score(dict.fromkeys(("human_match", "condition_r"), Measure(None, reason=reason, n=n)))

    r, influence, slope = correlation_influence(subject, people)
    of_r = influence[point] + slope[point] * (right - people[point])
    resampled = resampled_correlation(r, design.moved(share * of_r, rows, settings))
    pattern, room = replace(stats.bootstrap(r, resampled), n=n), people.mean() - chance
    # People's accuracy is resampled too. The subject's moves against it, so that their ratio moves as it should.
    ratio = (subject.mean() - chance) / room if room > 0 else 0
    of_accuracy = (credit - subject.mean() - ratio * (right - people.mean())) / n
    accuracy = Resampled(subject.mean(), subject.mean() + design.moved(share * of_accuracy, rows, settings))
    headline, replicates = scaled_by_level(Resampled(r, resampled), accuracy, people=people.mean(), chance=chance)
    return Score({"human_match": replace(headline, n=n), "condition_r": pattern}, replicates=replicates)


@lru_cache(maxsize=64)
def _with_the_others(design: Design, group: Group) -> pd.Series:
    """Return for each choice its share in the commonest choice of the other people, where others chose on that item."""
    rows = group.trials[group.trials["choice"] > 0]
    item, options = design.item_of(rows), design.trials.options[rows["trial"]]
    picture = options[np.arange(len(rows)), rows["choice"] - 1]
    votes = (np.sort(options) == picture[:, None]) * rows["trials"].to_numpy()[:, None]
    # Without ids, each answer counts as another person's.
    mine = (
        pd.DataFrame(votes).groupby([item, rows["participant"].to_numpy()]).transform("sum")
        if group.participants
        else votes > 0
    )
    others = pd.DataFrame(votes).groupby(item).transform("sum").to_numpy() - np.asarray(mine)
    agrees = (share_credit(others) * (votes > 0)).sum(axis=1)
    return pd.Series(agrees, rows.index)[others.sum(axis=1) > 0]


def _agreement_among_people(
    design: Design, responses: Responses, rows: pd.DataFrame, group: Group, settings: Settings
) -> Score:
    """Return the agreement with people's choices, on a scale from chance to people's agreement with each other."""
    agreement, of_agreement = _mean(design, _agrees(design, responses, rows), rows, settings)
    with_others = _with_the_others(design, group)
    if with_others.empty:
        alone = Measure.undefined("no two people chose among the same pictures, so nothing says how far people agree")
        return Score({"human_match": alone, "choice_agreement": agreement, "people_agreement": alone})
    repeated = group.trials.loc[with_others.index]
    among, of_among = _mean(design, with_others.to_numpy(), repeated, settings)
    measures = {"choice_agreement": agreement, "people_agreement": among}
    if (among.low or 0) <= design.chance:
        return Score({"human_match": Measure.undefined("people do not reliably agree with each other"), **measures})
    room = (among.value or 0) - design.chance
    value, both = ((agreement.value or 0) - design.chance) / room, pd.concat([rows, repeated])

    def moved(*influence: Floats) -> Floats:
        return design.moved(np.concatenate(influence) / room, both, settings)

    # A resample divides by its own people's agreement, of which at least a twentieth is kept.
    scale = np.maximum(1 + moved(0 * of_agreement, of_among), 0.05)
    replicates = value + moved(of_agreement, -value * of_among) / scale
    headline = replace(stats.bootstrap(value, replicates), n=agreement.n)
    return Score({"human_match": headline, **measures}, replicates=replicates)
