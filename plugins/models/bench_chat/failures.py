"""A trial that fails again and again while others succeed is unanswered, whatever the server calls the failure."""

from collections.abc import Sequence
from typing import Any

from bench_chat.questions import Question
from bench_chat.replies import Reply, Usage
from bench_chat.server import RequestFailed, Server

ROUNDS = 2
"""A trial is given up once it has failed so often, and the server has answered another after each failure."""


def ask_or_give_up(
    server: Server, witnesses: Sequence[Question], messages: list[Any], spent: Usage, earlier: Reply | None = None
) -> Reply:
    """Return the reply, or one that is marked as withheld. If no witness gets a reply either, the server has failed."""
    for _ in range(ROUNDS):
        try:
            return server.ask(messages, spent, earlier)
        except RequestFailed as failure:
            if not any(_is_answered(server, witness, spent) for witness in witnesses):
                raise
            said = str(failure)
    return Reply(text="", withheld=said, may_come_later=True)


def _is_answered(server: Server, witness: Question, spent: Usage) -> bool:
    try:
        return not server.ask(witness.messages(), spent).is_empty
    except RequestFailed:
        return False
