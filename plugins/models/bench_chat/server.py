"""One request to the server, within its rate limits, and what each failure means."""

import re
import threading
import time
from contextlib import suppress
from typing import Any

import openai

import bench
from bench_chat.address import Address
from bench_chat.replies import Reply, Token
from bench_chat.settings import ChatSettings

RETRIES_AT_FIRST, RETRIES = 2, 5
"""A server that has never answered is given up sooner."""
PATIENCE_SECONDS = 70
"""How long a server may refuse every request as too many. Most limits count by the minute."""
_TOP_LOGPROBS = (20, 5, 0)
"""OpenAI allows 20, some others 5, and some models none."""
_IMAGES = r"image|vision|multi-?modal|mmproj"
_SHORT_TOKEN, _LONGEST_MESSAGE = 6, 300


class Refused(bench.BenchError):
    """The server understood the request, and will not take it."""


class Server:
    def __init__(self, address: Address, settings: ChatSettings) -> None:
        self.address, self.settings = address, settings
        self.stopped = threading.Event()
        self.has_answered = False
        self._top_logprobs, self._limit_name = list(_TOP_LOGPROBS), "max_tokens"
        self._answered_at = self._resume_at = time.monotonic()
        self._client = openai.OpenAI(
            base_url=address.url,
            api_key=address.key,
            default_headers=address.headers,
            default_query=address.query,
            timeout=openai.Timeout(settings.timeout, connect=3),
            max_retries=RETRIES_AT_FIRST,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [self._wait], "response": [self._note]}),
        )

    def ask(self, messages: list[Any], limit: int | None) -> Reply:
        """Never raises with the library's own error attached, since that may hold the key."""
        began = time.monotonic()
        while True:
            limit_name = self._limit_name
            try:
                return self._reply(self._request(messages, {limit_name: limit} if limit else {}), limit)
            except openai.RateLimitError as error:
                waited = max(time.monotonic(), self._resume_at) - max(began, self._answered_at)
                if error.code == "insufficient_quota" or waited > PATIENCE_SECONDS or self.stopped.wait(1):
                    failure = self._failure(error)
                    break
            except openai.OpenAIError as error:
                if not (
                    isinstance(error, openai.APIStatusError) and self._drops_something(error, limit and limit_name)
                ):
                    failure = self._failure(error)
                    break
            except ValueError:
                failure = self._no_completion("its reply is not JSON")
                break
        raise failure

    def _request(self, messages: list[Any], options: dict[str, Any]) -> Any:
        if top := self._top_logprobs[0]:
            options |= {"logprobs": True, "top_logprobs": top}
        return self._client.chat.completions.create(
            model=self.settings.model, messages=messages, **self.settings.sampling, **options
        )

    def _drops_something(self, error: openai.APIStatusError, limit_name: object) -> bool:
        """Whether a simpler request is worth a try. The first request goes alone, and settles the log probabilities."""
        said = error.message.lower()
        if limit_name == "max_tokens" and "max_completion_tokens" in said:
            self._limit_name = "max_completion_tokens"
            return True
        if self.has_answered or not self._top_logprobs[0]:
            return False
        if "logprob" in said or error.status_code in (400, 403, 422, 501):
            del self._top_logprobs[: 1 if "top_logprobs" in said else -1]
            return True
        return False

    def _wait(self, _request: Any) -> None:
        while (left := self._resume_at - time.monotonic()) > 0 and not self.stopped.wait(left):
            pass
        if self.stopped.is_set():
            raise openai.OpenAIError("The run was stopped.")

    def _note(self, response: Any) -> None:
        """The library makes one request wait as it is told. The others must wait too."""
        if response.status_code == 429:
            for header, seconds in (("retry-after", 1), ("retry-after-ms", 0.001)):
                with suppress(KeyError, ValueError):
                    wait = min(float(response.headers[header]) * seconds, PATIENCE_SECONDS + 1)
                    self._resume_at = max(self._resume_at, time.monotonic() + wait)

    def _reply(self, completion: Any, limit: int | None) -> Reply:
        choice = (getattr(completion, "choices", None) or [None])[0]
        if getattr(choice, "message", None) is None or choice.finish_reason == "error":
            raise self._no_completion(
                str(getattr(completion, "error", None) or getattr(choice, "error", None) or completion)
            )
        if not self.has_answered:
            self._client, self.has_answered = self._client.with_options(max_retries=RETRIES), True
        self._answered_at = time.monotonic()
        content = choice.message.content or choice.message.refusal or ""
        if isinstance(content, list):  # Some servers give the reasoning and the answer as parts.
            content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
        text = self._safe(content)
        tokens = getattr(choice.logprobs, "content", None) or []
        return Reply(
            text=text,
            cut_off=choice.finish_reason == "length",
            limit=limit,
            # Tokens would spell out a secret that the text no longer shows.
            tokens=[_token(each) for each in tokens] if text == _encodable(content) else [],
            tokens_in=getattr(completion.usage, "prompt_tokens", None) or 0,
            tokens_out=getattr(completion.usage, "completion_tokens", None) or 0,
            served_as=self._safe(completion.model or ""),
        )

    def _safe(self, text: str) -> str:
        return self.address.hide(_encodable(text), short_too=False)

    def _quoted(self, text: str) -> str:
        return " ".join(self.address.hide(_encodable(text)).split())[:_LONGEST_MESSAGE]

    def _no_completion(self, detail: str) -> bench.BenchError:
        return bench.BenchError(
            f"{self.address.url} gave no chat completion ({self._quoted(detail)}). OPENAI_BASE_URL usually ends in /v1."
        )

    def _failure(self, error: openai.OpenAIError) -> bench.BenchError:
        url, model = self.address.url, self.settings.model
        if isinstance(error, openai.APITimeoutError) and "connect" not in type(error.__cause__).__name__.lower():
            slower = "Give it longer with #timeout=SECONDS, or ask less at once with #parallel=1."
            return bench.BenchError(f"{url} gave no reply within {self.settings.timeout:g} s. {slower}")
        if not isinstance(error, openai.APIStatusError):
            why = self._quoted(str(error.__cause__ or error))
            return bench.BenchError(f"The server at {url} cannot be reached ({why}). Check that it is running.")
        status = error.status_code
        said = self._quoted(
            str(error.body.get("message", error.body)) if isinstance(error.body, dict) else error.message
        )
        if status in (401, 403):
            cause = f"{url} refused the key. Check OPENAI_API_KEY."
        elif status == 429:
            cause = f"{url} keeps refusing requests: a rate limit or quota is used up."
        elif re.search(r"\b(at most|only( supports?)?) (1|one|a single) image", said, re.I):
            cause = f"{model} takes one image a request, and a task with a sample, such as dmts, sends two."
        elif re.search(_IMAGES, said.replace(model, ""), re.I) and not self.has_answered:
            cause = f"{model} does not seem to take images."
        elif status == 404 or re.search(r"model.*(not found|not exist)|(unknown|invalid|no such) model", said, re.I):
            cause = f"{url} has no model {model}.{self._offered()}"
        elif status >= 500 and not self.has_answered:
            cause = f"{url} failed at the first request. See its log: it may have no model {model}.{self._offered()}"
        else:
            cause = f"{url} {'failed' if status >= 500 else 'refused the request'}."
        return (Refused if status in (400, 413, 422) else bench.BenchError)(f"{cause} It said (HTTP {status}): {said}")

    def _offered(self) -> str:
        try:
            names = [each.id for each in self._client.with_options(max_retries=0, timeout=3).models.list().data]
        except (openai.OpenAIError, ValueError, AttributeError, TypeError):
            return " Check that OPENAI_BASE_URL ends in /v1."
        return f" It offers: {self._quoted(', '.join(names))}."


def _encodable(text: str) -> str:
    """JSON can carry half of a character, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _token(given: Any) -> Token:
    # JSON has no minus infinity, so some servers send null for it.
    known = [each for each in [*(given.top_logprobs or []), given] if each.logprob is not None]
    listed = {_encodable(each.token): max(each.logprob, -1e4) for each in known}
    short = {text: value for text, value in listed.items() if len(text) <= _SHORT_TOKEN and _is_letter(text)}
    if len(listed) < 2 or given.logprob is None or not _is_letter(given.token):
        return Token(text=_encodable(given.token))
    return Token(text=_encodable(given.token), others=short, least=min(listed.values()))


def _is_letter(text: str) -> bool:
    return len(re.findall(r"[^\W_]", text)) == 1
