"""This module holds a chat model's reply to one question, and what it cost."""

from __future__ import annotations

from pydantic import BaseModel

HIGHER_LIMITS = (4096, 16384)
"""A reply that the server's own limit cut off is asked for again under these."""


class Usage(BaseModel):
    requests: int = 0
    tokens_in: int = 0
    tokens_out: int = 0

    def add(self, other: Usage) -> None:
        self.requests += other.requests
        self.tokens_in += other.tokens_in
        self.tokens_out += other.tokens_out

    def __str__(self) -> str:
        requests = f"{self.requests:,} request" if self.requests == 1 else f"{self.requests:,} requests"
        if not (self.tokens_in or self.tokens_out):
            return f"{requests}, whose tokens the server does not count"
        return f"{requests}, {self.tokens_in:,} tokens in and {self.tokens_out:,} out"


class Token(BaseModel):
    text: str
    others: dict[str, float] = {}
    """These are the log probabilities of the short tokens that might have stood here, its own included."""
    least: float | None = None
    """This is the lowest that the server listed, which no unlisted token exceeds."""


class Reply(BaseModel):
    text: str
    cut_off: bool = False
    withheld: str = ""
    """These are the server's words, if it gave no reply to this question while it answered others."""
    may_come_later: bool = False
    """A withheld reply is asked for again by a later run. Earlier releases kept only final refusals."""
    limit: int | None = None
    """It was allowed so many tokens. None is the server's own limit."""
    tokens: list[Token] = []
    tokens_in: int = 0
    tokens_out: int = 0
    served_as: str = ""
    follow_up: Reply | None = None
    """The model said this when it was asked for the letter alone."""
    spent: Usage | None = None
    """All attempts at this question took this much, follow-ups included. Release 0.2.0 did not record it."""

    @property
    def usage(self) -> Usage:
        return self.spent or Usage(requests=1, tokens_in=self.tokens_in, tokens_out=self.tokens_out)

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.cut_off or self.withheld)

    def is_whole(self, limit: int | None) -> bool:
        """Return whether it ended by itself, and would have under that limit."""
        # Some services do not count a model's thinking against the limit.
        return not self.cut_off and (limit is None or min(self.tokens_out, self.limit or self.tokens_out) <= limit)

    def higher_limit(self, wanted: int | None) -> int | None:
        """Return the limit under which to ask again, if that could help. A user's own limit is never exceeded."""
        if not self.cut_off:
            return None
        # Where it stopped short of a limit that we chose, the server has a lower one of its own.
        if not wanted and self.limit in HIGHER_LIMITS and 0 < self.tokens_out < 0.9 * self.limit:
            return None
        reached = self.limit or self.tokens_out
        return next((limit for limit in ([wanted] if wanted else HIGHER_LIMITS) if limit > reached), None)
