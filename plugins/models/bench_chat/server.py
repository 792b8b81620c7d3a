"""Requests to the server are counted, kept within its rate limits, and tried again where that can help."""

import json
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import openai

import bench
from bench.api.progress import warn
from bench_chat.address import Address
from bench_chat.protocol import BROKE_OFF, TIMED_OUT, UNREACHED, Fault, encodable, interpret, model_details
from bench_chat.replies import Reply, Usage
from bench_chat.settings import ChatSettings

RETRIES_AT_FIRST, RETRIES = 2, 5
"""A server that has never answered is given up sooner."""
EMPTY_RETRIES = 2
"""An empty reply is paid for, and so is one that broke off, so these are tried less often."""
BACKOFF_SECONDS = 0.5
PATIENCE_SECONDS = 70
"""A server may refuse every request as too many for this long. Most limits count by the minute."""
TIMEOUT_SHARE = 0.1
"""More timeouts than this share of the replies so far stop the run, since each may have been paid for."""
_TOP_LOGPROBS = (20, 5, 0)
"""OpenAI allows 20, some others 5, and some models none."""
_PROBE, _PROBE_LIMIT = [{"role": "user", "content": [{"type": "text", "text": "Say OK."}]}], 16
_IMAGES = r"image|vision|multi-?modal|mmproj"
_TOO_LONG = r"context|too (long|large)|max\w*.tokens"
_LONGEST_MESSAGE = 300


class RequestFailed(bench.BenchError):
    """A request got no reply. Only other requests can show whether that lies with its trial or with the server."""


class TooLong(RequestFailed):
    """The request, with the reply that it allows, does not fit the model's context."""


class OutOfQuota(bench.BenchError):
    """No further request can succeed."""


class Server:
    def __init__(self, address: Address, settings: ChatSettings) -> None:
        self.address, self.settings = address, settings
        self.stopped = threading.Event()
        self.usage, self.replies, self.timeouts = Usage(), 0, 0
        self._lock = threading.Lock()
        self._top_logprobs, self._limit_name = _TOP_LOGPROBS[0], "max_tokens"
        self._refusals_of_logprobs = 0
        self._answered_at = self._resume_at = time.monotonic()
        # The library's own retries would be paid for and not counted.
        self._client = openai.OpenAI(
            base_url=address.url,
            api_key=address.key,
            default_headers=address.headers,
            default_query=address.query,
            timeout=openai.Timeout(settings.timeout, connect=3),
            max_retries=0,
        )

    def served_name(self) -> str:
        """Return the name that the server gives its model, for the price of a few tokens."""
        return self._ask(_PROBE, _PROBE_LIMIT, Usage(), top_logprobs=0).served_as

    def served_details(self, served_name: str) -> dict[str, str]:
        details = model_details(self._listed(), (self.settings.model, served_name))
        return {key: self._safe(value) for key, value in details.items()}

    def ask(self, messages: list[Any], spent: Usage, earlier: Reply | None = None) -> Reply:
        """Return a reply, under a higher limit if an `earlier` one was cut off. Every attempt is added to `spent`."""
        users_limit = self.settings.max_tokens
        limit = (earlier and earlier.higher_limit(users_limit)) or users_limit
        try:
            for attempt in range(EMPTY_RETRIES + 1):
                self.stopped.wait(BACKOFF_SECONDS * attempt)
                reply = self._ask(messages, limit, spent, top_logprobs=self._top_logprobs)
                if not reply.is_empty:
                    break
        except TooLong:
            if earlier and earlier.cut_off and not users_limit:
                return earlier.model_copy(update={"limit": limit})  # The model's context allows no more.
            raise
        return reply

    def _ask(self, messages: list[Any], limit: int | None, spent: Usage, *, top_logprobs: int) -> Reply:
        began, failures, wanted_logprobs = time.monotonic(), 0, top_logprobs
        while True:
            options: dict[str, Any] = {self._limit_name: limit} if limit else {}
            options |= {"logprobs": True, "top_logprobs": top_logprobs} if top_logprobs else {}
            outcome, usage = self._request(messages, options)
            self._count(outcome, usage, spent)
            if isinstance(outcome, Reply):
                if wanted_logprobs:
                    self._note_logprobs(wanted_logprobs, top_logprobs)
                return self._without_secrets(outcome).model_copy(update={"limit": limit})
            said, refused = outcome.said.lower(), outcome.status in (400, 403, 422, 501)
            if outcome.out_of_quota:
                raise self._failure(outcome)
            if refused and "max_tokens" in options and "max_completion_tokens" in said:
                self._limit_name = "max_completion_tokens"
            elif top_logprobs and (refused or "logprob" in said):
                top_logprobs = _TOP_LOGPROBS[_TOP_LOGPROBS.index(top_logprobs) + 1] if "top_logprobs" in said else 0
            elif outcome.status == 429 and self._has_patience(since=began):
                self.stopped.wait(2 * BACKOFF_SECONDS)
            elif outcome.may_pass and self._may_retry(outcome, failures):
                self.stopped.wait(BACKOFF_SECONDS * 2**failures)
                failures += 1
            else:
                raise self._failure(outcome)

    def _note_logprobs(self, wanted: int, granted: int) -> None:
        """Ask for fewer from now on if the first reply, or two in a row, needed that. Once may be a passing fault."""
        with self._lock:
            self._refusals_of_logprobs = self._refusals_of_logprobs + 1 if granted < wanted else 0
            if self._refusals_of_logprobs >= min(2, self.replies):
                self._top_logprobs = min(self._top_logprobs, granted)

    def _request(self, messages: list[Any], options: Mapping[str, Any]) -> tuple[Reply | Fault, Usage]:
        """Send one request. No error of the library's leaves here, since it may hold the key."""
        while (left := self._resume_at - time.monotonic()) > 0 and not self.stopped.wait(left):
            pass
        if self.stopped.is_set():
            raise bench.BenchError("The run was stopped.")
        try:
            response: Any = self._client.chat.completions.with_raw_response.create(
                model=self.settings.model, messages=messages, **self.settings.sampling, **options
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.OpenAIError as error:
            cause = error.__cause__ or error
            connected = "connect" not in type(cause).__name__.lower()
            timed_out = connected and isinstance(error, openai.APITimeoutError)
            return Fault(TIMED_OUT if timed_out else UNREACHED, str(cause)), Usage(requests=int(connected))
        outcome, usage = interpret(response.status_code, response.text)
        if isinstance(outcome, Fault):
            self._note_retry_after(response.headers)
        return outcome, usage

    def _count(self, outcome: Reply | Fault, usage: Usage, spent: Usage) -> None:
        spent.add(usage)
        with self._lock:
            self.usage.add(usage)
            if isinstance(outcome, Reply):
                self.replies += 1
                self._answered_at = time.monotonic()
            elif outcome.status == TIMED_OUT:
                self.timeouts += 1

    def _note_retry_after(self, headers: Mapping[str, str]) -> None:
        """Make every request wait as long as the server has told one to."""
        for header, seconds in (("retry-after", 1), ("retry-after-ms", 0.001)):
            with suppress(KeyError, ValueError), self._lock:
                wait = min(float(headers[header]) * seconds, PATIENCE_SECONDS + 1)
                self._resume_at = max(self._resume_at, time.monotonic() + wait)

    def _has_patience(self, *, since: float) -> bool:
        return max(time.monotonic(), self._resume_at) - max(since, self._answered_at) <= PATIENCE_SECONDS

    def _may_retry(self, fault: Fault, failures: int) -> bool:
        retries = EMPTY_RETRIES if fault.status == BROKE_OFF else RETRIES
        if failures >= (retries if self.replies else RETRIES_AT_FIRST):
            return False
        if fault.status != TIMED_OUT:
            return True
        if not self.replies or self.timeouts > 1 + TIMEOUT_SHARE * self.replies:
            return False
        warn(f"a reply took over {self.settings.timeout:g} s and is asked for again. Both may be charged for.")
        return True

    def _listed(self) -> list[dict[str, Any]]:
        with suppress(openai.OpenAIError, ValueError, KeyError, TypeError):
            listing = json.loads(self._client.with_options(timeout=10).models.with_raw_response.list().text)
            return [entry for entry in listing["data"] if isinstance(entry, dict)]
        return []

    def _without_secrets(self, reply: Reply) -> Reply:
        safe = {field: self._safe(getattr(reply, field)) for field in ("text", "served_as")}
        # Tokens would spell out a secret that the text no longer shows.
        tokens = reply.tokens if safe["text"] == reply.text else []
        return reply.model_copy(update={**safe, "tokens": tokens})

    def _safe(self, text: str) -> str:
        return self.address.hide(text, short_too=False)

    def _quoted(self, text: str) -> str:
        return " ".join(self.address.hide(encodable(text)).split())[:_LONGEST_MESSAGE]

    def _failure(self, fault: Fault) -> bench.BenchError:
        url, said = self.address.url, self._quoted(fault.said)
        words = f"It said (HTTP {fault.status}): {said}"
        if fault.out_of_quota:
            return OutOfQuota(f"The account's quota is used up at {url}. {words}")
        if fault.status == TIMED_OUT:
            slower = "Give it longer with #timeout=SECONDS, or ask less at once with #parallel=1."
            return bench.BenchError(f"{url} gave no reply within {self.settings.timeout:g} s. {slower}")
        if fault.status == 429 and (not self.replies or self._resume_at > time.monotonic()):
            return bench.BenchError(f"{self._cause(fault, said)} {words}")  # No other request may be sent either.
        if fault.status == UNREACHED:
            return RequestFailed(f"The server at {url} cannot be reached ({said}). Check that it is running.")
        if fault.status in (200, BROKE_OFF):
            hint = " OPENAI_BASE_URL usually ends in /v1." if fault.status == 200 and not self.replies else ""
            return RequestFailed(f"{url} gave no chat completion ({said}).{hint}")
        is_too_long = fault.status == 413 or (fault.status in (400, 422) and re.search(_TOO_LONG, said, re.I))
        return (TooLong if is_too_long else RequestFailed)(f"{self._cause(fault, said)} {words}")

    def _cause(self, fault: Fault, said: str) -> str:
        url, model = self.address.url, self.settings.model
        if fault.status == 429:
            return f"{url} keeps refusing requests: a rate limit or quota is used up."
        if fault.status in (401, 403):
            return f"{url} refused the key. Check OPENAI_API_KEY."
        if re.search(r"\b(at most|only( supports?)?) (1|one|a single) image", said, re.I):
            return f"{model} takes one image a request, and a task with a sample, such as dmts, sends two."
        if re.search(_IMAGES, said.replace(model, ""), re.I) and not self.replies:
            return f"{model} does not seem to take images."
        if fault.status == 404 or re.search(r"model.*not (found|exist)|(unknown|invalid|no such) model", said, re.I):
            return f"{url} has no model {model}. {self._offered()}"
        if fault.status >= 500 and not self.replies:
            return f"{url} failed at the first request. See its log: it may have no model {model}. {self._offered()}"
        return f"{url} {'failed' if fault.status >= 500 else 'refused the request'}."

    def _offered(self) -> str:
        names = ", ".join(str(entry.get("id")) for entry in self._listed())
        return f"It offers: {self._quoted(names)}." if names else "Check that OPENAI_BASE_URL ends in /v1."
