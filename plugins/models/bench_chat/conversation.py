"""One question's conversation: a reply and, if that marks no letter, a follow-up that asks for the letter alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bench_chat.questions import Question
from bench_chat.reading import find_answer
from bench_chat.replies import Reply, Usage

if TYPE_CHECKING:
    from bench_chat.server import Server

CUT_OFF, EMPTY, FILTERED = "cut_off", "empty", "filtered"
"""Why a trial has no reply to read."""


@dataclass(frozen=True)
class Conversation:
    question: Question
    reply: Reply | None
    max_tokens: int | None

    @property
    def needs_follow_up(self) -> bool:
        if self.reply is None or self._problem(self.reply):
            return False
        return find_answer(self.reply.text, len(self.question.options)) is None

    @property
    def last_reply(self) -> Reply | None:
        """The reply that decides the trial."""
        return self.reply.follow_up if self.reply and self.needs_follow_up else self.reply

    @property
    def is_open(self) -> bool:
        return self._is_worth_asking(self.last_reply)

    @property
    def problem(self) -> str:
        return self._problem(self.last_reply)

    def continued(self, server: Server, keep: Callable[[Reply], None]) -> Conversation:
        """Ask what is open, and hand each state of the conversation to `keep` as soon as it is paid for."""
        spent = self.reply.usage.model_copy() if self.reply else Usage()
        reply, messages = self.reply, self.question.messages()
        for reply in self._replies(server, messages, self.reply, spent):
            keep(reply.model_copy(update={"spent": spent}))
        if reply and Conversation(self.question, reply, self.max_tokens).needs_follow_up:
            messages += self.question.follow_up(reply.text)
            for follow_up in self._replies(server, messages, reply.follow_up, spent):
                reply = reply.model_copy(update={"follow_up": follow_up})
                keep(reply.model_copy(update={"spent": spent}))
        return Conversation(self.question, reply and reply.model_copy(update={"spent": spent}), self.max_tokens)

    def _replies(self, server: Server, messages: list[Any], reply: Reply | None, spent: Usage) -> Iterator[Reply]:
        """Yield a reply, and then one under each higher limit for as long as it is cut off."""
        from bench_chat.server import TooLong

        while self._is_worth_asking(reply):
            limit = (reply and reply.higher_limit(self.max_tokens)) or self.max_tokens
            try:
                reply = server.ask(messages, limit, spent)
            except TooLong as refusal:
                if reply and reply.cut_off and not self.max_tokens:
                    reply = reply.model_copy(update={"limit": limit})  # The model's context allows no more.
                elif len(messages) > 1:  # A long first reply can leave no room for the follow-up.
                    reply = Reply(text="", withheld=str(refusal))
                else:
                    raise
            yield reply
            if reply.is_empty:
                return

    def _is_worth_asking(self, reply: Reply | None) -> bool:
        return reply is None or reply.is_empty or reply.higher_limit(self.max_tokens) is not None

    def _problem(self, reply: Reply | None) -> str:
        if reply is None or reply.is_empty:
            return EMPTY
        if reply.withheld:
            return FILTERED
        return "" if reply.is_whole(self.max_tokens) else CUT_OFF
