"""Replies, kept as they arrive, since each was paid for."""

from contextlib import suppress

from filelock import FileLock
from pydantic import BaseModel

from bench.api.files import cache_dir, digest, write_atomic
from bench_chat.address import Address
from bench_chat.settings import ChatSettings

HIGHER_LIMITS = (4096, 16384)
"""For a reply that the server's own limit cut off."""


class Token(BaseModel):
    text: str
    others: dict[str, float] = {}
    """The log probabilities of the short tokens that might have stood here, its own included."""
    least: float | None = None
    """The lowest that the server listed, which no unlisted token exceeds."""


class Reply(BaseModel):
    text: str
    cut_off: bool = False
    limit: int | None = None
    """The most tokens that it was allowed. None is the server's own limit."""
    tokens: list[Token] = []
    tokens_in: int = 0
    tokens_out: int = 0
    served_as: str = ""

    def is_whole(self, limit: int | None) -> bool:
        """Whether it ended by itself, and would have under that limit."""
        return not self.cut_off and self.tokens_out <= (limit or self.tokens_out)

    def higher_limit(self, wanted: int | None) -> int | None:
        """The limit under which to ask again, if that could help. A user's own limit is never exceeded."""
        if not self.cut_off:
            return None
        # Where it stopped short of a limit that we chose, the server has a lower one of its own.
        if not wanted and self.limit in HIGHER_LIMITS and 0 < self.tokens_out < 0.9 * self.limit:
            return None
        reached = self.limit or self.tokens_out
        return next((limit for limit in ([wanted] if wanted else HIGHER_LIMITS) if limit > reached), None)


class Replies:
    """One file a question. The token limit is no part of the key: a reply that ended by itself holds under any."""

    def __init__(self, address: Address, settings: ChatSettings) -> None:
        who = digest(address.url, settings.model, settings.sampling, settings.repeat)
        self.folder = cache_dir("replies") / who[:32]

    def get(self, key: str) -> Reply | None:
        with suppress(FileNotFoundError, ValueError):
            return Reply.model_validate_json((self.folder / f"{key}.json").read_bytes())
        return None

    def put(self, key: str, reply: Reply) -> None:
        write_atomic(self.folder / f"{key}.json", reply.model_dump_json(exclude_defaults=True))

    def lock(self) -> FileLock:
        """So that two runs do not pay for the same question. A folder that cannot be written fails here, unpaid."""
        write_atomic(self.folder / ".writable", "")
        return FileLock(self.folder / ".lock")
