"""A paid run finishes, and costs no more than the user knew. The servers here are stand-ins.

`CHAT_BUDGET=4400 pytest -n0` on this file puts the oddball's whole default budget to the unruly one.
"""

import io
import os
import random
import re
import select
import sys
import threading
import time
import zlib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import bench
from bench.api.progress import confirm
from stand_in import Raw, completion, refusal

RUN = ("run", "-m", "chat:stand-in", "-t", "colour", "--json")
FILTERS = [
    refusal(400, "The response was filtered", code="content_filter"),
    refusal(400, "Input data may contain inappropriate content", code="data_inspection_failed"),
    Raw(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    refusal(403, "The input was flagged", code=403, metadata={"reasons": ["x"], "flagged_input": "..."}),
    refusal(400, "Could not finish the message because max_tokens or model output limit was reached"),
    completion("Answer: A A A A", "repetition"),
    refusal(500, "A failure that no service has yet thought of"),
    refusal(429, "This one request is too large for your rate"),
]


def reported(run):
    """The requests and the tokens in and out, as the run last gave them."""
    said = re.findall(r"([\d,]+) requests?, ([\d,]+) tokens in and ([\d,]+) out, so far", run.err)
    return [int(number.replace(",", "")) for number in said[-1]]


@pytest.fixture
def types(monkeypatch):
    """Puts someone at the terminal."""

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("bench.engine.costs.MOST_UNCONFIRMED", 30)
    return lambda text: monkeypatch.setattr(sys, "stdin", Terminal(text))


@pytest.mark.parametrize("more", [[], ["--jobs=2", "-m", "pixels"]])
def test_many_requests_wait_for_a_yes_with_the_tokens_that_the_first_few_took(more, serve, cli, types):
    server = serve(lambda _: "A")
    types("\n")
    declined = cli(*RUN, "--budget=40", *more)
    needed = int(re.search(r"Send (\d+) requests\? \[y/N\]", declined.err)[1])
    assert declined.status == 1
    assert len(server.requests) == 3
    assert "3 easy trials took 3 requests, 300 tokens in and 6 out" in declined.err
    assert f"the rest will take {needed} requests, {100 * needed:,} tokens in" in declined.err
    types("yes\n")
    assert cli(*RUN, "--budget=40").status == 0
    assert len(server.trials) == 3 + needed


@pytest.mark.usefixtures("undrawn")
def test_a_few_requests_a_script_and_yes_do_not_wait(serve, cli, types, monkeypatch):
    serve(lambda _: "A")
    types("no\n")
    assert cli(*RUN, "--budget=10").status == 0
    assert cli(*RUN, "--budget=60", "--yes").status == 0
    monkeypatch.setattr(sys, "stdin", io.StringIO("no\n"))
    assert cli(*RUN, "--budget=120").status == 0


@pytest.fixture
def notebook(types, monkeypatch):
    """Stands in for a Jupyter kernel, whose `input` asks in the notebook and whose standard input is no terminal."""
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=object())))
    return lambda answer: monkeypatch.setattr("builtins.input", answer)


def test_many_requests_wait_for_a_yes_in_a_notebook(serve, notebook):
    server, asked = serve(lambda _: "A"), []
    notebook(lambda prompt: asked.append(prompt) or "")
    with pytest.raises(bench.BenchError, match="Nothing more was asked"):
        bench.run("chat:stand-in", "colour", budget=30)
    assert len(server.requests) == 3
    notebook(lambda _: "y")
    bench.run("chat:stand-in", "colour", budget=30)
    assert asked == [f"Send {len(server.trials) - 3} requests? [y/N] "]


def test_a_notebook_that_a_program_runs_goes_on_as_a_batch_job_does(notebook):
    def nobody(_):
        raise NotImplementedError

    notebook(nobody)
    assert confirm("Send 9 requests?")


def test_follow_ups_count_toward_the_requests_that_need_a_yes(serve, cli, types):
    serve(lambda request: "A" if request.is_follow_up else "Hard to say.")
    types("no\n")
    assert "Send 38 requests?" in cli(*RUN, "--budget=10").err


def test_a_task_whose_cost_could_not_be_told_is_not_asked(serve, cli, types):
    server = serve(lambda request: "" if request.number == 0 else refusal(503, "Busy") if request.number < 19 else "A")
    types("no\n")
    assert "Busy" in cli("run", "-m", "chat:stand-in#parallel=1", "-t", "colour", "--json").json()[0]["error"]
    assert len(server.requests) == 19


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_question_reaches_the_terminal_when_messages_go_to_a_log(monkeypatch):
    keyboard, terminal = os.openpty()
    with open(terminal) as stdin, open(keyboard, "r+b", buffering=0) as user:
        monkeypatch.setattr(sys, "stdin", stdin)
        user.write(b"y\n")
        assert confirm("Send 9 requests?")
        shown = b""
        while b"[y/N]" not in shown and select.select([user], [], [], 10)[0]:
            shown += user.read(100)
    assert b"Send 9 requests?" in shown


def test_the_requests_of_several_models_count_together(serve, cli, types):
    serve(lambda _: "A")
    types("no\n")
    assert "Nothing more was asked" in cli(*RUN, "-m", "chat:stand-in#seed=1", "--budget=10").err


@pytest.mark.parametrize(
    ("answer", "cause"), [("I'm sorry, I can't help with that.", "I'm sorry"), (FILTERS[0], "was filtered")]
)
def test_a_model_that_answers_no_catch_trial_is_asked_nothing_more(answer, cause, serve, cli):
    server = serve(lambda _: answer)
    assert cause in cli(*RUN).json()[0]["error"]
    assert len({request.question for request in server.trials}) <= 12


def test_a_model_that_is_always_cut_off_is_found_on_the_first_few_trials_and_every_attempt_counts(serve, cli):
    server = serve(lambda request: completion("Hmm", "length", request.body.get("max_tokens", 1024)))
    run = cli(*RUN)
    assert "the first easy trials were cut off" in run.json()[0]["error"]
    assert reported(run) == [9, 900, 3 * (1024 + 4096 + 16384)] == server.counted


def test_a_model_that_is_cut_off_only_on_the_real_trials_is_stopped_too(serve, cli):
    server = serve(lambda request: "A" if request.number < 12 else completion("", "length", 50))
    run = cli("run", "-m", "chat:stand-in#max_tokens=50#parallel=1", "-t", "colour", "--json")
    assert "13 of the last 13 trials got no answer. The latest replies were cut off" in run.json()[0]["error"]
    assert len(server.requests) < 100


@pytest.mark.parametrize(("later", "cause"), [("I would rather not say.", "rather not"), (FILTERS[1], "inappropriate")])
def test_a_model_that_passes_the_catch_trials_and_then_never_answers_is_stopped_early(later, cause, serve, cli):
    server = serve(lambda _: "A")
    cli(*RUN, "--budget=1")
    easy = {request.question for request in server.trials}
    server.habit = lambda request: "A" if request.question in easy else later
    run = cli("run", "-m", "chat:stand-in#parallel=1", "-t", "colour", "--json", "--budget=300")
    assert "13 of the last" in run.json()[0]["error"]
    assert cause in run.json()[0]["error"]
    assert len({request.question for request in server.trials} - easy) < 30


def test_thinking_that_shows_only_in_the_total_is_counted_and_earns_the_higher_limit(serve, cli):
    def thinks(request):
        limit = request.body.get("max_tokens", 1024)
        answer = completion("B" if limit > 5000 else "", "stop" if limit > 5000 else "length", 1)
        answer.body["usage"]["total_tokens"] = 100 + min(limit, 5000)
        return answer

    server = serve(thinks)
    run = cli(*RUN, "--budget=4")
    assert run.json()[0]["measures"]["unanswered"]["value"] == 0
    assert reported(run)[2] == len(server.requests) / 3 * (1024 + 4096 + 5000)


def test_timeouts_are_named_and_counted_and_many_stop_the_run(serve, cli):
    over = threading.Event()
    server = serve(lambda request: "A" if request.number < 3 or over.wait(30) else "")
    run = cli("run", "-m", "chat:stand-in#timeout=1#parallel=1", "-t", "colour", "--json")
    over.set()
    assert "Give it longer with #timeout" in run.json()[0]["error"]
    assert "is asked for again" in run.err
    assert "2 timed out" in run.err
    assert reported(run)[0] == len(server.requests) == 5


def failing_one(failure, number):
    """A habit that always fails the trial which comes as that request, and answers all others."""
    doomed = set()

    def habit(request):
        if request.number == number:
            doomed.add(request.question)
        return failure if request.question in doomed else "A"

    return habit


@pytest.mark.parametrize("failure", FILTERS)
def test_a_trial_that_always_fails_while_others_succeed_is_unanswered_and_counted(failure, serve, cli, monkeypatch):
    monkeypatch.setattr("bench_chat.server.PATIENCE_SECONDS", 0.02)
    server = serve(failing_one(failure, 14))
    run = cli(*RUN, "--budget=8")
    unanswered = run.json()[0]["measures"]["unanswered"]
    assert unanswered["value"] == 1 / 8
    assert unanswered["reason"] == "1 of the replies were kept back by the server"
    assert reported(run) == server.counted


def test_the_very_first_trial_may_be_the_one_that_always_fails(serve, cli):
    serve(failing_one(FILTERS[1], 0))
    measures = cli(*RUN, "--budget=4").json()[0]["measures"]
    assert measures["unanswered"]["value"] == 0


def test_a_trial_that_was_given_up_is_asked_again_by_a_later_run_that_finds_the_server_up(serve, cli):
    server = serve(failing_one(FILTERS[1], 14))
    cli(*RUN, "--budget=8")
    server.habit = lambda _: refusal(503, "Down")
    server.probed = refusal(503, "Down")
    assert cli(*RUN, "--budget=8", "--force").json()[0]["measures"]["unanswered"]["value"] == 1 / 8
    server.habit, server.probed, paid = lambda _: "A", "OK", len(server.trials)
    assert cli(*RUN, "--budget=8", "--force").json()[0]["measures"]["unanswered"]["value"] == 0
    assert len(server.trials) == paid + 1


@pytest.mark.parametrize("recovers", [False, True])
def test_no_trial_is_given_up_for_a_server_that_goes_down_at_the_last_one(recovers, serve, cli):
    server = serve(lambda _: "A")
    cli(*RUN, "--budget=7")
    start = len(server.requests) + 1  # One request asks what is served.
    down = range(start, start + (6 if recovers else 100))
    server.habit = lambda request: refusal(503, "Down") if request.number in down else "A"
    (outcome,) = cli(*RUN, "--budget=8").json()
    assert outcome["measures"]["unanswered"]["value"] == 0 if recovers else "Down" in outcome["error"]


@pytest.mark.usefixtures("undrawn")
def test_a_server_that_takes_one_image_fails_a_task_with_two_though_it_answers_others(serve, cli):
    serve(lambda request: refusal(400, "At most 1 image(s) may be provided") if len(request.images) > 1 else "A")
    one, two = cli(*RUN, "-t", "dmts", "--quick", "--budget=4").json()
    assert one["measures"]["unanswered"]["value"] == 0
    assert "takes one image a request" in two["error"]


def test_one_passing_refusal_does_not_end_the_log_probabilities(serve, cli):
    server = serve(lambda request: FILTERS[0] if request.number == 5 else "A")
    cli(*RUN, "--budget=4")
    assert sum("logprobs" not in request.body for request in server.requests) == 1


@pytest.mark.parametrize("code", [429, 502])
def test_an_error_inside_a_200_is_tried_again_as_that_status_would_be(code, serve, cli):
    serve(lambda request: Raw(200, {"error": {"code": code, "message": "Busy"}}) if request.number in (0, 9) else "A")
    assert cli(*RUN, "--budget=4").json()[0]["measures"]["unanswered"]["value"] == 0


@pytest.mark.parametrize("error", [{"type": "insufficient_quota", "code": "billing"}, {"code": "insufficient_quota"}])
@pytest.mark.usefixtures("undrawn")
def test_a_quota_that_is_used_up_stops_every_task_at_once(error, serve, cli):
    server = serve(lambda request: "A" if request.number < 5 else refusal(429, "Check your billing", **error))
    run = cli("run", "-m", "chat:stand-in#parallel=1", "-t", "colour", "-t", "dmts", "--quick", "--budget=9", "--json")
    assert ["Check your billing" in outcome["error"] for outcome in run.json()] == [True, True]
    assert len(server.requests) <= 7


@pytest.mark.parametrize(
    "body",
    [
        [{"error": {"code": 400, "message": "The region is not supported", "status": "FAILED_PRECONDITION"}}],
        {
            "error": {
                "code": 400,
                "message": "Provider returned error",
                "metadata": {"raw": "The region is not supported"},
            }
        },
    ],
)
def test_a_wrapped_error_is_given_in_the_servers_words(body, serve, cli):
    serve(lambda _: Raw(400, body))
    assert "The region is not supported" in cli(*RUN).json()[0]["error"]


@pytest.mark.parametrize("said", ["logprobs are not supported by this provider", "Bad request"])
def test_log_probabilities_that_are_refused_after_the_first_answer_are_dropped(said, serve, cli):
    server = serve(lambda request: refusal(400, said) if request.number > 5 and "logprobs" in request.body else "A")
    assert cli(*RUN, "--budget=30").json()[0]["measures"]["unanswered"]["value"] == 0
    assert "logprobs" not in server.requests[-1].body


def own_answer(request):
    return "ABCDEF"[zlib.crc32(request.question.encode()) % 6]


class Unruly:
    """Does all that services do, at random, and in the end gives each trial the answer of `own_answer`."""

    def __init__(self, budget):
        self.rng, self.budget, self.done = random.Random(0), budget, Counter()

    def __call__(self, request):
        kind = zlib.crc32(request.question.encode()) // 6 % 100
        habit, answer = self.passing_fault(request) or self.for_this_trial(request, kind)
        self.done[habit] += 1
        if habit == "slow":
            time.sleep(6)
        return answer

    def passing_fault(self, request):
        if request.number == self.budget // 2:
            return "quota", refusal(429, "Check your billing", type="insufficient_quota", code="other")
        if request.number % 400 == 200:
            return "slow", refusal(504, "Too late")
        if request.number > self.budget // 3 and "logprobs" in request.body:
            return "logprobs", Raw(400, [{"error": {"message": "logprobs is not supported"}}])
        faults = {
            "429": refusal(429, "Slow down", {"Retry-After-Ms": "20"}),
            "429 in a 200": Raw(200, {"error": {"code": 429, "message": "Slow down"}}),
            "502 in a 200": Raw(200, {"error": {"code": 502, "message": "Error", "metadata": {"raw": "Gone"}}}),
            "503": Raw(503, "<html>Busy</html>"),
            "abort": completion("Answer: A", "abort"),
            "no ending": completion("Answer: A", None),
            "empty": completion(""),
        }
        return self.rng.choice(list(faults.items())) if request.number > 3 and self.rng.random() < 0.12 else None

    def for_this_trial(self, request, kind):
        if kind < 3:
            return "filtered", FILTERS[kind + request.is_follow_up]
        if kind < 8 and "max_tokens" not in request.body:
            cut_off = completion("Answer: A", "length", 3)
            cut_off.body["usage"]["total_tokens"] = 1124
            return "cut off", cut_off
        if kind > 90 and not request.is_follow_up:
            return "prose", "Panel A is only rotated. Another breaks the rule."
        return "plain", own_answer(request)


@pytest.mark.usefixtures("undrawn")
def test_an_unruly_server_gives_the_score_of_a_faultless_one_and_is_charged_for_exactly(serve, cli):
    budget = int(os.environ.get("CHAT_BUDGET", 352))
    asked = ["--quick", f"--budget={budget}"] if budget < 4400 else []
    call = ("run", "-m", "chat:stand-in#timeout=5", "-t", "oddball", "--json", *asked)
    serve(own_answer)
    (faultless,) = cli(*call).json()
    server = serve(habit := Unruly(budget))
    stopped, finished = cli(*call), cli(*call)
    (unruly,) = finished.json()
    assert "quota is used up" in stopped.json()[0]["error"]
    assert len(habit.done) == 14, habit.done
    assert [
        first + second for first, second in zip(reported(stopped), reported(finished), strict=True)
    ] == server.counted

    expected, table = (pd.read_csv(Path(run["file"]).with_suffix(".responses.csv")) for run in (faultless, unruly))
    filtered = table["problem"] == "filtered"
    assert len(table) == budget
    assert 0 < filtered.sum() == table["unanswered"].sum()
    assert table["choice"][~filtered].tolist() == expected["choice"][~filtered].tolist()
    accuracy = expected["correct"].where(~filtered, 1 / 6).groupby(expected["shape"]).mean().mean()
    assert unruly["measures"]["accuracy"]["value"] == pytest.approx(accuracy)
