"""This module turns finished conversations into responses, and reads the stored replies again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import bench
from bench.api.arrays import Indices
from bench_chat.conversation import CUT_OFF, EMPTY, FILTERED, Conversation
from bench_chat.reading import find_answer, letter_scores
from bench_chat.replies import Reply, Usage

SCORED_SHARE = 0.9
"""With log probabilities for fewer of the answers than this, none are used."""


def to_responses(trials: bench.Trials, conversations: Sequence[Conversation]) -> bench.Responses:
    replies = [conversation.reply or Reply(text="") for conversation in conversations]
    problems = [conversation.problem for conversation in conversations]
    texts = {
        "text": [_stored(reply.text) for reply in replies],
        "follow_up": [_stored(reply.follow_up.text) if reply.follow_up else "" for reply in replies],
        "problem": problems,
    }
    choices = [_choice(*row, positions=trials.positions) for row in zip(*texts.values(), strict=True)]
    scores = np.full(trials.options.shape, np.nan)
    for row, (conversation, choice) in enumerate(zip(conversations, choices, strict=True)):
        if choice is not None and conversation.last_reply:
            scores[row] = letter_scores(conversation.last_reply, choice, trials.positions)
    has_scores = np.isfinite(scores[:, 0]).sum() >= max(1, SCORED_SHARE * (len(choices) - choices.count(None)))
    usage = Usage()
    for reply in replies:
        usage.add(reply.usage)
    facts = {
        **{problem: problems.count(problem) for problem in (CUT_OFF, EMPTY, FILTERED)},
        "follow_ups": sum(reply.follow_up is not None for reply in replies),
        **usage.model_dump(),
        "log_probabilities": bool(has_scores),
    }
    columns = {name: np.array(values, dtype=object) for name, values in texts.items()}
    responses = bench.Responses.from_choices(trials, choices, **columns)
    return replace(responses, scores=scores if has_scores else None, facts=facts)


def read_again(responses: bench.Responses, positions: int) -> Indices:
    """Return the choice that each stored reply gives, from 0, or -1 for none."""
    rows = responses.table.reindex(columns=["text", "follow_up", "problem"]).astype(object).fillna("").to_numpy()
    choices = (_choice(*map(str, row), positions=positions) for row in rows)
    return np.array([-1 if choice is None else choice for choice in choices])


def _choice(text: str, follow_up: str, problem: str, *, positions: int) -> int | None:
    answer = None if problem else find_answer(text, positions) or find_answer(follow_up, positions)
    return answer.position if answer else None


def _stored(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
