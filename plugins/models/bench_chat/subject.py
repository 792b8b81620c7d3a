"""A chat model as a subject finds out what is served, and asks it what it has never answered."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from functools import partial

import bench
from bench.api.progress import progress, say, warn
from bench_chat.address import Address
from bench_chat.conversation import CUT_OFF, EMPTY, FILTERED, Conversation
from bench_chat.failures import ask_or_give_up
from bench_chat.kept import KeptReplies, ReplyCache, without_path
from bench_chat.questions import Question, questions_of, wording
from bench_chat.replies import Reply, Usage
from bench_chat.responses import to_responses
from bench_chat.server import OutOfQuota, RequestFailed, Server
from bench_chat.settings import ChatSettings

FIRST_FEW = 3
"""So many trials are asked before the others, to see what a trial costs and whether replies come whole."""
RECENT = 24
"""If most of this many new trials go unanswered, the run does not pay for more of the same."""
_ADVICE = {
    CUT_OFF: "were cut off by a limit on their length. A higher #max_tokens asks only those again",
    EMPTY: "were empty. The same command asks only those again",
    FILTERED: "were kept back by the server, which answered other trials",
}
_NO_LETTER = "gave no letter, even when the model was asked for the letter alone"


class ChatSubject(bench.Subject):
    def __init__(self, address: Address, settings: ChatSettings) -> None:
        self.address, self.settings = address, settings
        self.server, self.cache = Server(address, settings), ReplyCache(address, settings)
        self._kept: KeptReplies | None = None
        self._is_confirmed = self._gives_whole_replies = False
        self._failure: bench.BenchError | None = None
        self._given_up: set[str] = set()
        """The server has withheld the replies to these questions in this run."""
        self._answered: dict[bool, Question] = {}
        """The server has answered these questions, one with a sample and one without."""

    def wording(self, trials: bench.Trials) -> str:
        return wording(trials)

    def identify(self, trials: bench.Trials, stimuli: bench.Stimuli) -> Mapping[str, str]:
        kept = self._replies(questions_of(trials, stimuli))
        return {"served as": kept.called(self.settings.model), "served model": kept.folder.name}

    def expect(self, blocks: Mapping[str, Sequence[tuple[bench.Trials, bench.Stimuli]]]) -> int:
        questions = {task: [q for block in asked for q in questions_of(*block)] for task, asked in blocks.items()}
        unfinished = next((asked for asked in questions.values() if self._open(asked)), [])
        # The first few are the same under any budget, so a run that goes on does not pay for this again.
        first_few, cost = unfinished[:FIRST_FEW], Usage()
        try:
            self._ask_first_few(first_few)
        except bench.BenchError:
            first_few = []  # The task meets this again, and reports it.
        for conversation in self._conversations(first_few):
            cost.add(conversation.reply.usage if conversation.reply else Usage())
        needed = {task: len(self._open(asked)) for task, asked in questions.items()}
        total, parts = sum(needed.values()), ", ".join(f"{task} {count:,}" for task, count in needed.items())
        needs = "1 request is" if total == 1 else f"{total:,} requests are"
        say(f"{self.settings.model} at {self.address.url}: {needs} still needed ({parts}).")
        if not (total and first_few):
            return total
        rest = Usage(**{name: round(value * total / len(first_few)) for name, value in cost})
        say(f"{len(first_few)} easy trials took {cost}. At that rate, the rest will take {rest}.")
        return rest.requests

    def respond(self, trials: bench.Trials, stimuli: bench.Stimuli) -> bench.Responses:
        questions = questions_of(trials, stimuli)
        self._ask_first_few(questions[:FIRST_FEW])
        self._ask(questions)
        self._ask(questions)  # A spell of empty replies may be over by now.
        conversations = self._conversations(questions)
        if any(conversation.reply is None for conversation in conversations):
            raise bench.BenchError(f"Replies were removed from {self.cache.folder} during the run. Run again.")
        responses = to_responses(trials, conversations)
        for problem in _ADVICE:
            if lost := [conversation for conversation in conversations if conversation.problem == problem]:
                warn(f"{len(lost)} replies {_what_happened(lost[0])} They count as no answer.")
        return responses

    def _replies(self, questions: Sequence[Question]) -> KeptReplies:
        """Return the kept replies of the model that is served, which is found out once."""
        if self._kept is None:
            last = self.cache.last_served()
            self._kept = self._check_what_is_served(last, questions) if last else self._first_contact(questions)
            name = self._kept.called(self.settings.model)
            if self._is_confirmed and name != without_path(self.settings.model):
                say(f"{self.address.url} answers for {self.settings.model} with a model that it calls {name}.")
        return self._kept

    def _check_what_is_served(self, last: KeptReplies, questions: Sequence[Question]) -> KeptReplies:
        name = None
        with suppress(bench.BenchError), self._paying():
            name = self.server.served_name()
        self._forget_failure()
        try:
            # A server may refuse so small a request, or send it to another model. Only a trial settles that.
            kept = self._confirmed(name) if name == last.name else self._first_contact(questions)
        except bench.BenchError as error:
            self._forget_failure()
            self._check_the_list(last)
            whose = last.called(self.settings.model)
            warn(f"what is served now could not be checked, so the kept replies of {whose} are used. {error}")
            return last
        if kept.folder != last.folder:
            say(f"Another model is served as {self.settings.model} than the last time. Their replies are kept apart.")
        return kept

    def _first_contact(self, questions: Sequence[Question]) -> KeptReplies:
        """Find out what is served by asking the first trial, whose reply is needed anyway if none is kept."""
        failures: list[RequestFailed] = []
        with self._paying(), self.cache.lock():
            for question in questions[:FIRST_FEW]:
                try:
                    reply = self.server.ask(question.messages(), spent := Usage())
                except RequestFailed as failure:
                    failures.append(failure)
                    continue
                kept = self._confirmed(reply.served_as)
                kept.put_if_new(question.key, reply.model_copy(update={"spent": spent}))
                return kept
            raise failures[0]

    def _confirmed(self, name: str) -> KeptReplies:
        details, self._is_confirmed = self.server.served_details(name), True
        kept = self.cache.of(name, details)
        if kept.details and not details:
            warn(f"the server's list of models could not be had, so only its name says that this is still {name}.")
        return kept

    def _check_the_list(self, kept: KeptReplies) -> None:
        """Refuse replies that the server's list shows to be another model's, where no request could show that."""
        if not kept.may_be(self.server.served_details(kept.name)):
            raise bench.BenchError(
                "The server now lists another model than the one whose replies are kept. Run again once it answers."
            )

    def _forget_failure(self) -> None:
        if not isinstance(self._failure, OutOfQuota):
            self._failure = None

    def _conversations(self, questions: Sequence[Question]) -> list[Conversation]:
        if not questions:
            return []
        kept, conversations = self._replies(questions), []
        for question in questions:
            reply, retries = kept.get(question.key), self._is_confirmed and question.key not in self._given_up
            conversations.append(Conversation(question, reply, self.settings.max_tokens, retries))
            if reply and not (reply.withheld or reply.is_empty):
                self._answered.setdefault(question.sample is None, question)
        return conversations

    def _witnesses(self, question: Question, among: Sequence[Question]) -> Sequence[Question]:
        """Return trials with as many images, whose success shows that a failure lies with this trial alone."""
        answered = self._answered.get(question.sample is None)
        if answered and answered.key != question.key:
            return [answered]
        return [other for other in among[:FIRST_FEW] if other.key != question.key]

    def _open(self, questions: Sequence[Question]) -> list[Conversation]:
        distinct = list({question.key: question for question in questions}.values())
        return [conversation for conversation in self._conversations(distinct) if conversation.is_open]

    def _ask_first_few(self, questions: Sequence[Question]) -> None:
        """Stop early if not even the first easy trials get a whole reply."""
        if self._gives_whole_replies or not questions:
            return
        self._ask(questions)
        problems = {conversation.problem for conversation in self._conversations(questions)}
        if problems in ({CUT_OFF}, {EMPTY}):
            advice = _ADVICE[problems.pop()]
            raise bench.BenchError(f"Nothing more is asked, since the replies to the first easy trials {advice}.")
        self._gives_whole_replies = True

    def _ask(self, questions: Sequence[Question]) -> None:
        if not self._open(questions):
            return
        kept, pool = self._replies(questions), ThreadPoolExecutor(self.settings.parallel)
        recent: deque[Conversation] = deque(maxlen=RECENT)
        errors: list[bench.BenchError] = []

        def ask(conversation: Conversation) -> Conversation:
            ask_once = partial(ask_or_give_up, self.server, self._witnesses(conversation.question, questions))
            try:
                return conversation.continued(ask_once, partial(self._keep, kept))
            except bench.BenchError as error:
                errors.append(error)
                self.server.stopped.set()  # At once, or this thread would pay for its next question.
                raise errors[0] from None

        with self._paying(), self.cache.lock():
            if not self._is_confirmed:
                self._check_the_list(kept)
            waiting = self._open(questions)  # Another run may have asked some while this one waited for the lock.
            try:
                with progress(f"asking {self.settings.model}", len(waiting)) as advance:
                    asked = {pool.submit(ask, conversation): conversation for conversation in waiting}
                    for done in as_completed(asked):
                        finished = done.result()
                        if asked[done].reply is None:  # Those that are asked again would all look like a spell.
                            recent.append(finished)
                            _require_answers(recent)
                        advance(1)
            except KeyboardInterrupt:
                say("Stopping. Waiting for the replies that are on their way, which are paid for.")
                raise
            finally:
                self.server.stopped.set()
                pool.shutdown(cancel_futures=True)

    def _keep(self, kept: KeptReplies, question: Question, reply: Reply) -> None:
        newest = reply.follow_up or reply
        if newest.served_as != kept.name and not (newest.withheld or newest.is_empty):
            other = self.cache.of(newest.served_as, {})
            if newest is reply:
                other.put_if_new(question.key, reply)
            raise bench.BenchError(
                f"The server began to answer as {newest.served_as}, where it had been {kept.name}. "
                "Two models' replies never make one score."
            )
        if newest.withheld:
            self._given_up.add(question.key)
        kept.put(question.key, reply)

    @contextmanager
    def _paying(self) -> Iterator[None]:
        """Report what was spent, and remember a failure that every other task would meet too."""
        if self._failure:
            raise self._failure
        before = self.server.usage.requests
        self.server.stopped.clear()
        try:
            yield
        except bench.BenchError as error:
            kept = " The replies so far are kept, and the same command asks only for the rest."
            failure = type(error)(f"{error}{kept if self.server.replies else ''}")
            if isinstance(error, OutOfQuota) or not self.server.replies:
                self._failure = failure
            raise failure from None
        finally:
            if self.server.usage.requests > before:
                unknown = f" {self.server.timeouts} timed out, and their tokens are not known."
                say(
                    f"{self.settings.model}: {self.server.usage}, so far in this run."
                    + (unknown if self.server.timeouts else "")
                )


def _require_answers(recent: Sequence[Conversation]) -> None:
    lost = [conversation for conversation in recent if not conversation.has_letter]
    if len(lost) > RECENT / 2:
        raise bench.BenchError(
            f"Nothing more is asked, since {len(lost)} of the last {len(recent)} trials got no answer. "
            f"The latest replies {_what_happened(lost[-1])}"
        )


def _what_happened(lost: Conversation) -> str:
    """Return the end of a sentence about replies like this one, with the server's or the model's own words."""
    last = lost.last_reply or Reply(text="")
    if not lost.problem:
        return f'{_NO_LETTER}. One was "{last.text.strip()[:200]}".'
    return f"{_ADVICE[lost.problem]}." + (f" {last.withheld.rstrip('.')}." if last.withheld else "")
