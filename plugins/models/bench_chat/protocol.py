"""This module says what a server's answer means. Services with one protocol report the same event in many ways."""

import json
import re
from dataclasses import dataclass
from typing import Any

from bench_chat.replies import Reply, Token, Usage

_ENDED = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}
_CUT_OFF = {"length", "max_tokens", "model_length"}
_SHORT_TOKEN = 6
UNREACHED, TIMED_OUT, BROKE_OFF = -1, -2, -3
"""These stand in for an HTTP status where no whole answer came."""


@dataclass(frozen=True)
class Fault:
    """A fault is an answer that holds no reply. With the status 200, it is not in the protocol's form."""

    status: int
    said: str
    out_of_quota: bool = False

    @property
    def may_pass(self) -> bool:
        """Return whether the same request may well succeed."""
        return self.status in (UNREACHED, TIMED_OUT, BROKE_OFF, 408, 409, 500) or self.status > 501


def interpret(status: int, text: str) -> tuple[Reply | Fault, Usage]:
    """Return the reply or the fault in the answer to one request, and what that request took."""
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    body = _object(body[0] if isinstance(body, list) and body else body)  # Gemini puts its errors in a list.
    choice, usage = _object(next(iter(body.get("choices") or ()), None)), _usage(_object(body.get("usage")))
    error = body.get("error") or choice.get("error")
    if error or status != 200:
        return _error(status, error or body or text), usage
    if not choice:
        return Fault(status, text), usage
    ending = str(choice.get("finish_reason") or "").lower()
    if ending not in _ENDED | _CUT_OFF:
        return Fault(BROKE_OFF, f"the reply broke off, with the finish_reason {ending or 'missing'}"), usage
    reply = Reply(
        text=_text(_object(choice.get("message"))),
        cut_off=ending in _CUT_OFF,
        tokens=[_token(token) for token in _object(choice.get("logprobs")).get("content") or ()],
        tokens_in=usage.tokens_in,
        tokens_out=usage.tokens_out,
        served_as=encodable(body.get("model") or ""),
    )
    return reply, usage


def encodable(text: object) -> str:
    """Replace half characters, which JSON can carry and UTF-8 cannot."""
    return str(text).encode(errors="replace").decode()


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _usage(counted: dict[str, Any]) -> Usage:
    taken, given, total = (counted.get(f"{part}_tokens") or 0 for part in ("prompt", "completion", "total"))
    # Some services show a model's thinking only in the total.
    return Usage(requests=1, tokens_in=taken, tokens_out=max(given, total - taken))


def _error(status: int, error: Any) -> Fault:
    fields = _object(error)
    code, raw = str(fields.get("code")), _object(fields.get("metadata")).get("raw")
    said = encodable(fields.get("message") or error) + (f": {encodable(raw)}" if raw else "")
    if status == 200 and code.isdecimal():  # OpenRouter has sent its 200 before the provider fails.
        status = int(code)
    return Fault(status, said, out_of_quota=status == 402 or "insufficient_quota" in (code, fields.get("type")))


def _text(message: dict[str, Any]) -> str:
    """Return the reply's text. Where that is empty, the server has filed all that was said as reasoning."""
    for field in ("content", "refusal", "reasoning_content", "reasoning"):
        content = message.get(field) or ""
        text = "".join(map(_text_of_part, content)) if isinstance(content, list) else str(content)
        if text.strip():
            return encodable(text)
    return ""


def _text_of_part(part: Any) -> str:
    if isinstance(part, str):
        return part
    return str(part.get("text") or "") if _object(part).get("type") in ("text", "output_text") else ""


def _token(given: dict[str, Any]) -> Token:
    text = encodable(given.get("token") or "")
    # JSON has no minus infinity, so some servers send null for it.
    known = [entry for entry in [*(given.get("top_logprobs") or []), given] if entry.get("logprob") is not None]
    listed = {encodable(entry.get("token") or ""): max(entry["logprob"], -1e4) for entry in known}
    if len(listed) < 2 or given.get("logprob") is None or not _is_letter(text):
        return Token(text=text)
    short = {token: value for token, value in listed.items() if len(token) <= _SHORT_TOKEN and _is_letter(token)}
    return Token(text=text, others=short, least=min(listed.values()))


def _is_letter(text: str) -> bool:
    return len(re.findall(r"[^\W_]", text)) == 1


def model_details(listed: list[dict[str, Any]], names: tuple[str, ...]) -> dict[str, str]:
    """Return what a server's list of models shows of the weights behind a name, and nothing that a restart changes."""
    entries = [entry for entry in listed if entry.get("id") in (*names, *(f"{name}:latest" for name in names))]
    if len(entries := entries or listed) != 1:
        return {}
    entry, meta = entries[0], _object(entries[0].get("meta"))
    # vLLM gives the weights' path, and llama.cpp their size.
    details = {"id": entry.get("id"), "root": entry.get("root"), **{key: meta.get(key) for key in ("n_params", "size")}}
    # Ollama names a tag's namespace as its owner, and dates the tag. Other servers give the time of day here.
    if entry.get("owned_by") == ["library", *str(entry.get("id")).split("/")][-2]:
        details["created"] = entry.get("created")
    return {key: encodable(value) for key, value in details.items() if value is not None}
