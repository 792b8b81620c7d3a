"""Paid replies are kept in the cache, with a folder for each model that was served under one name and address."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field

from bench.api.files import cache_dir, digest, unless_read_only, write_atomic
from bench_chat.address import Address
from bench_chat.replies import Reply
from bench_chat.settings import ChatSettings

_SERVED = "served.json"


class KeptReplies(BaseModel):
    """These are one served model's replies, one file a question, with what the server has shown of that model.

    The token limit is no part of a file's name, since a reply that ended by itself holds under any.
    """

    folder: Path = Field(exclude=True)
    name: str
    """The name is as its replies give it."""
    details: dict[str, str]
    """The details come from the server's list of models."""
    inherits: bool
    """This says whether the replies that release 0.2.0 kept under this served name are this model's."""

    def called(self, given: str) -> str:
        """Return the server's own name for the model that the user calls `given`."""
        names = (self.name, self.details.get("id", "").removesuffix(":latest"))
        return without_path(next((name for name in names if name not in ("", given.removesuffix(":latest"))), given))

    def may_be(self, details: Mapping[str, str]) -> bool:
        """Return whether a listed model may be this one. A list that could not be had contradicts nothing."""
        return all(self.details.get(key, value) == value for key, value in details.items())

    def get(self, key: str) -> Reply | None:
        if reply := _read(self.folder / f"{key}.json"):
            return reply
        earlier = _read(self.folder.parent / f"{key}.json") if self.inherits else None
        return earlier if earlier and earlier.served_as == self.name else None

    def put(self, key: str, reply: Reply) -> None:
        write_atomic(self.folder / f"{key}.json", reply.model_dump_json(exclude_defaults=True))

    def put_if_new(self, key: str, reply: Reply) -> None:
        if self.get(key) is None:
            self.put(key, reply)


class ReplyCache:
    """This holds all that is kept for one address, model name and set of sampling settings."""

    def __init__(self, address: Address, settings: ChatSettings) -> None:
        who = digest(address.url, settings.model, settings.sampling, settings.repeat)
        self.folder = cache_dir("replies") / who[:32]

    def lock(self) -> FileLock:
        """Keep two runs from paying for the same question. A folder that cannot be written fails here, unpaid."""
        write_atomic(self.folder / ".writable", "")
        return FileLock(self.folder / ".lock")

    def of(self, name: str, details: Mapping[str, str]) -> KeptReplies:
        """Return the replies of the model that is served now, and note that it was the last to be."""
        namesakes = [kept for kept in self._known() if kept.name == name]
        new = KeptReplies(
            folder=self.folder / digest(name, details)[:16], name=name, details={}, inherits=not namesakes
        )
        kept = next((kept for kept in namesakes if kept.may_be(details)), new)
        kept.details.update(details)
        with unless_read_only():
            write_atomic(kept.folder / _SERVED, kept.model_dump_json())
        return kept

    def last_served(self) -> KeptReplies | None:
        """Return the replies of the model that was last served, if any are kept."""
        if known := self._known():
            return known[0]
        earlier = Counter(reply.served_as for reply in map(_read, self.folder.glob("*.json")) if reply)
        return self.of(earlier.most_common(1)[0][0], {}) if earlier else None

    def _known(self) -> list[KeptReplies]:
        known = []
        for path in sorted(self.folder.glob(f"*/{_SERVED}"), key=lambda path: -path.stat().st_mtime_ns):
            with suppress(ValueError, TypeError):
                known.append(KeptReplies(folder=path.parent, **json.loads(path.read_bytes())))
        return known


def without_path(name: str) -> str:
    """Return a name's last part. A server of local weights calls them by their path, which a result must not hold."""
    return name.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _read(path: Path) -> Reply | None:
    with suppress(FileNotFoundError, ValueError):
        return Reply.model_validate_json(path.read_bytes())
    return None
