"""A chat model as a subject: ask what was never answered, and read all the replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

import bench
from bench.api.progress import progress, say, warn
from bench_chat.address import Address
from bench_chat.questions import Question, questions_of, wording
from bench_chat.reading import find_answer, letter_scores
from bench_chat.replies import Replies, Reply
from bench_chat.settings import ChatSettings

if TYPE_CHECKING:
    from bench_chat.server import Server

SCORED_SHARE = 0.9
"""With log probabilities for fewer of the answers than this, none are used."""


class ChatSubject(bench.Subject):
    def __init__(self, address: Address, settings: ChatSettings) -> None:
        self.address, self.settings, self.replies = address, settings, Replies(address, settings)
        self._paid: list[Reply] = []
        self._failure: bench.BenchError | None = None

    @cached_property
    def server(self) -> "Server":
        from bench_chat.server import Server

        return Server(self.address, self.settings)

    def wording(self, trials: bench.Trials) -> str:
        return wording(trials)

    def expect(self, blocks: Mapping[str, Sequence[tuple[bench.Trials, bench.Stimuli]]]) -> None:
        needed = {task: len(self._open([q for b in own for q in questions_of(*b)])) for task, own in blocks.items()}
        total, parts = sum(needed.values()), ", ".join(f"{task} {count:,}" for task, count in needed.items())
        say(f"{self.settings.model} at {self.address.url}: {total:,} requests are still needed ({parts}).")

    def respond(self, trials: bench.Trials, stimuli: bench.Stimuli) -> bench.Responses:
        questions = questions_of(trials, stimuli)
        if self._open(questions):
            with self.replies.lock():
                self._ask_all(self._open(questions))
        replies = [self.replies.get(question.key) for question in questions]
        if not all(replies):
            raise bench.BenchError(f"Replies were removed from {self.replies.folder} during the run. Run again.")
        return self._responses(trials, list(filter(None, replies)))

    def _open(self, questions: Sequence[Question]) -> list[Question]:
        distinct = {question.key: question for question in questions}
        kept = {key: self.replies.get(key) for key in distinct}
        return [distinct[key] for key, r in kept.items() if r is None or r.higher_limit(self.settings.max_tokens)]

    def _ask_all(self, questions: Sequence[Question]) -> None:
        # What failed before any answer, such as a wrong key, would fail on every task.
        if self._failure and not self.server.has_answered:
            raise self._failure
        before, pool = len(self._paid), ThreadPoolExecutor(self.settings.parallel)
        self.server.stopped.clear()
        try:
            with progress(f"asking {self.settings.model}", len(questions)) as advance:
                alone = int(not self.server.has_answered)
                for some in (questions[:alone], questions[alone:]):
                    for done in as_completed([pool.submit(self._ask, question) for question in some]):
                        done.result()
                        advance(1)
        except bench.BenchError as error:
            kept = " The replies so far are kept, and the same command asks only for the rest."
            self._failure = bench.BenchError(str(error) + kept * self.server.has_answered)
            raise self._failure from None
        except KeyboardInterrupt:
            say("Stopping. Waiting for the replies that are on their way, which are paid for.")
            raise
        finally:
            self.server.stopped.set()
            pool.shutdown(cancel_futures=True)
            if len(self._paid) > before:
                say(f"{self.settings.model}: {_usage(self._paid)} so far in this run.")

    def _ask(self, question: Question) -> None:
        from bench_chat.server import Refused

        wanted, reply, messages = self.settings.max_tokens, self.replies.get(question.key), question.messages()
        while (limit := reply.higher_limit(wanted) if reply else wanted) or reply is None:
            try:
                reply = self.server.ask(messages, limit)
                self._paid.append(reply)
            except Refused:
                if reply is None or wanted:
                    raise
                reply = reply.model_copy(update={"limit": limit})  # The model's context allows no more.
            self.replies.put(question.key, reply)

    def _responses(self, trials: bench.Trials, replies: Sequence[Reply]) -> bench.Responses:
        whole = [reply.is_whole(self.settings.max_tokens) for reply in replies]
        scores, choices = np.full(trials.options.shape, np.nan), []
        for row, reply in enumerate(replies):
            found = find_answer(reply.text, trials.paradigm, trials.positions) if whole[row] else None
            choices.append(found.position if found else None)
            if (
                found
                and (own := letter_scores(reply, found.position, trials.paradigm, positions=trials.positions))
                is not None
            ):
                scores[row] = own
        texts = [reply.text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd") for reply in replies]
        responses = bench.Responses.from_choices(trials, choices, text=np.array(texts, dtype=object))
        scored = np.isfinite(scores[:, 0]).sum() >= max(1, SCORED_SHARE * (responses.choices >= 0).sum())
        served = Counter(reply.served_as.replace("\\", "/").rpartition("/")[2] for reply in replies)
        if len(served) > 1:
            warn(f"the replies come from several models ({', '.join(served)}). To ask afresh, add #repeat=2.")
        if cut_off := whole.count(False):
            warn(f"{cut_off} replies were cut off, and count as no answer. A higher #max_tokens asks only those again.")
        facts = {
            "cut_off": cut_off,
            "tokens_in": sum(reply.tokens_in for reply in replies),
            "tokens_out": sum(reply.tokens_out for reply in replies),
            "log_probabilities": bool(scored),
            "served_as": dict(served),
        }
        return replace(responses, scores=scores if scored else None, facts=facts)


def _usage(replies: Sequence[Reply]) -> str:
    taken, given = (sum(getattr(reply, part) for reply in replies) for part in ("tokens_in", "tokens_out"))
    tokens = f"{taken:,} tokens in and {given:,} out" if taken or given else "the server counts no tokens"
    return f"{len(replies):,} requests, {tokens},"
