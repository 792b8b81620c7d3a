"""This module measures whether a subject that gives its own answers does the task at all."""

from dataclasses import replace

import numpy as np
import scipy

from bench.api import stats
from bench.api.compliance import MOST_UNANSWERED, POSITION_BIAS, UNANSWERED
from bench.api.errors import BenchError
from bench.api.measures import Measure
from bench.api.responses import Responses
from bench.api.task import Score
from bench.kit.display import LETTERS

_LOST = {"cut_off": "cut off by a limit on their length", "filtered": "kept back by the server", "empty": "empty"}


def with_compliance(score: Score, responses: Responses) -> Score:
    """Add the share of unanswered trials and the position bias. Too many unanswered trials leave no score."""
    table = responses.table
    unanswered = stats.proportion(table["unanswered"].sum(), table["trials"].sum())
    unanswered = replace(unanswered, reason=_lost_replies(responses) or None)
    if (unanswered.value or 0) > MOST_UNANSWERED:
        reason = (
            f"{unanswered.value:.0%} of the trials have no answer, and past {MOST_UNANSWERED:.0%} there is no score"
        )
        score = Score(dict.fromkeys(score.measures, Measure.undefined(reason)))
    bias, shares = _position_bias(responses)
    return replace(
        score,
        measures={**score.measures, UNANSWERED: unanswered, POSITION_BIAS: bias},
        breakdowns={**score.breakdowns, **({"choices_by_position": shares} if shares else {})},
        details={**score.details, **({"answers": dict(responses.facts)} if responses.facts else {})},
    )


def require_answers(catch: Responses) -> None:
    """Stop a task whose subject has answered none of the catch trials, since the rest would be paid for in vain."""
    if not catch.table["unanswered"].all():
        return
    first = str(catch.table["text"].iloc[0]).strip()[:200] if "text" in catch.table else ""
    causes = [_lost_replies(catch), f'the first reply was "{first}"' if first else ""]
    raise BenchError(
        "; ".join(
            [f"None of the {len(catch)} easy trials got an answer, so the rest were not asked", *filter(None, causes)]
        )
        + "."
    )


def _lost_replies(responses: Responses) -> str:
    counts = {words: responses.facts.get(name) for name, words in _LOST.items()}
    return "; ".join(f"{count} of the replies were {words}" for words, count in counts.items() if count)


def _position_bias(responses: Responses) -> tuple[Measure, dict[str, Measure]]:
    """Return the total variation distance between chosen and right positions, as a share of its greatest value."""
    if responses.options is None:
        return Measure.undefined("the stored responses are pooled over positions"), {}
    positions, choices = responses.options.shape[1], responses.choices
    if not (count := int((chosen := choices >= 0).sum())):
        return Measure.undefined("no trial has an answer"), {}
    picked, right = (np.bincount(places[chosen], minlength=positions) for places in (choices, responses.answers))
    bias = np.abs(picked - right).sum() / 2 / (count - right.min())
    p = scipy.special.chdtrc(positions - 1, ((picked - right) ** 2).sum() * positions / count)
    names = LETTERS if positions <= len(LETTERS) else range(1, positions + 1)
    shares = {str(name): stats.proportion(hits, count) for name, hits in zip(names, picked, strict=False)}
    return Measure(bias, n=count, p=p), shares


def control_accuracy(responses: Responses) -> Measure:
    """Return the accuracy on the catch trials. An unanswered catch trial counts as wrong."""
    table = responses.table
    return stats.proportion((table["correct"] * (1 - table["unanswered"])).sum(), len(table))
