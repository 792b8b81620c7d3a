"""A conversation is a reply to one question and, if that marks no letter, a follow-up for the letter alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from bench_chat.questions import Question
from bench_chat.reading import find_answer
from bench_chat.replies import Reply, Usage

CUT_OFF, EMPTY, FILTERED = "cut_off", "empty", "filtered"
"""These say why a trial has no reply to read."""


@dataclass(frozen=True)
class Conversation:
    question: Question
    reply: Reply | None
    max_tokens: int | None
    retries_withheld: bool = False
    """This is set if the server can be asked, and has not withheld this reply in the present run."""

    @property
    def needs_follow_up(self) -> bool:
        if self.reply is None or self._problem(self.reply):
            return False
        return find_answer(self.reply.text, len(self.question.options)) is None

    @property
    def last_reply(self) -> Reply | None:
        """Return the reply that decides the trial."""
        return self.reply.follow_up if self.reply and self.needs_follow_up else self.reply

    @property
    def is_open(self) -> bool:
        """Return whether another request could help."""
        last = self.last_reply
        if last is None or last.is_empty:
            return True
        return (last.may_come_later and self.retries_withheld) or last.higher_limit(self.max_tokens) is not None

    @property
    def has_letter(self) -> bool:
        last = self.last_reply
        return last is not None and not self.problem and find_answer(last.text, len(self.question.options)) is not None

    @property
    def problem(self) -> str:
        return self._problem(self.last_reply)

    def continued(self, ask: Callable[..., Reply], keep: Callable[[Question, Reply], None]) -> Self:
        """Ask what is open, and hand each state of the conversation to `keep` as soon as it is paid for."""
        state, opening = self, self.question.messages()
        spent = self.reply.usage.model_copy() if self.reply else Usage()
        while state.is_open:
            if (reply := state.reply) and state.needs_follow_up:
                follow_up = ask(opening + self.question.follow_up(reply.text), spent, reply.follow_up)
                reply = reply.model_copy(update={"follow_up": follow_up})
            else:
                reply = ask(opening, spent, reply)
            keep(self.question, reply.model_copy(update={"spent": spent}))
            state = replace(state, reply=reply, retries_withheld=False)
            if (reply.follow_up or reply).is_empty:  # The server has tried again already.
                break
        return state

    def _problem(self, reply: Reply | None) -> str:
        if reply is None or reply.is_empty:
            return EMPTY
        if reply.withheld:
            return FILTERED
        return "" if reply.is_whole(self.max_tokens) else CUT_OFF
