"""Nothing is paid for twice, and a failure is never an answer."""

import base64
import signal
import subprocess
import threading
import time
from functools import partial

import pytest

import bench
from bench_chat.reading import Answer
from stand_in import Raw, completion, refusal
from toys import BENCH, wait_for

RUN = ("run", "-m", "chat:stand-in", "-t", "colour", "--json")


def asked(server):
    return [str(request.body["messages"]) for request in server.trials]


def test_a_repeat_a_larger_budget_a_new_parser_and_a_cleared_cache_ask_nothing_again(serve, cli, cache, monkeypatch):
    server = serve(lambda _: "A")
    cli(*RUN, "--budget=10")
    first = len(server.trials)
    assert "0 requests are still needed" in cli(*RUN, "--budget=10", "--force").err
    assert "15 requests are still needed" in cli(*RUN, "--budget=25").err
    cli("cache", "clear")
    monkeypatch.setattr("bench_chat.responses.find_answer", lambda *_: Answer(1, 0))
    (reread,) = cli(*RUN, "--budget=25", "--out=new").json()
    assert len(server.trials) == first + 15
    assert reread["breakdowns"]["choices_by_position"]["B"]["value"] == 1
    cli("cache", "clear", "replies")
    cli(*RUN, "--budget=10", "--force")
    assert len(server.trials) == 2 * first + 15


def test_two_servers_that_use_one_name_share_nothing(serve):
    found = []
    for letter in "AB":
        serve(lambda _, letter=letter: letter)
        found.append(bench.run("chat:stand-in", "colour", budget=4)[0].breakdowns["choices_by_position"][letter].value)
    assert found == [1, 1]


def test_a_failed_request_fails_the_pairing_and_a_rerun_asks_only_what_is_missing(serve, cli, tmp_path):
    server = serve(lambda request: "A" if request.number < 20 else refusal(500, "Answer: B"))
    failed = cli(*RUN, "--budget=30")
    assert failed.status == 1
    assert "HTTP 500" in failed.json()[0]["error"]
    assert not (tmp_path / "results").exists()
    answered, server.habit = asked(server)[:20], lambda _: "A"
    server.requests.clear()
    (found,) = cli(*RUN, "--budget=30").json()
    assert set(answered) & set(asked(server)) == set()
    assert found["breakdowns"]["choices_by_position"]["A"]["value"] == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_loses_no_reply_that_arrived(stop, serve, site, cache, tmp_path, cli):
    go_on = threading.Event()
    server = serve(lambda request: "A" if request.number < 20 or go_on.wait(60) else "")
    arguments = ["run", "-m", "chat:stand-in#parallel=2", "-t", "colour", "--budget=30"]
    options = {"env": site("colours", "from bench_colour import *"), "cwd": tmp_path, "stderr": subprocess.PIPE}
    running = subprocess.Popen(
        [*BENCH, *arguments], preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL), **options
    )
    wait_for(lambda: len(server.requests) == 22)
    running.send_signal(stop)
    while (line := running.stderr.readline()) and b"Stopping" not in line:
        pass
    go_on.set()
    running.communicate()
    assert cli(*arguments).status == 0
    # Ctrl-C waits for the two that are on their way.
    assert len(asked(server)) - len(set(asked(server))) == (0 if stop == signal.SIGINT else 2)


def test_a_reply_that_the_servers_limit_cut_off_is_asked_again_under_a_higher_one(serve):
    def thinks(request):
        if "max_tokens" in request.body:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        limit = request.body.get("max_completion_tokens", 256)
        return completion("Answer: A", "length", limit) if limit < 5000 else completion("Answer: B", tokens_out=5000)

    serve(thinks)
    (result,) = bench.run("chat:stand-in", "colour", budget=4)
    assert result.breakdowns["choices_by_position"]["B"].value == 1
    assert result.measures["unanswered"].value == 0


def test_a_users_own_limit_holds_and_a_higher_one_asks_only_what_was_cut_off(serve, cli):
    def thinks(request):
        long = request.number % 6 == 0 and request.body["max_tokens"] < 100
        return completion("Answer: A", "length", 50) if long else "B"

    server = serve(thinks)
    low = cli("run", "-m", "chat:stand-in#max_tokens=50#parallel=1", "-t", "colour", "--budget=24", "--json")
    (found,), before = low.json(), len(server.trials)
    assert found["measures"]["unanswered"]["value"] == 4 / 24
    assert "4 replies were cut off" in low.err
    assert "4 of the replies were cut off" in found["measures"]["unanswered"]["reason"]
    (high,) = bench.run("chat:stand-in#max_tokens=500", "colour", budget=24)
    assert high.measures["unanswered"].value == 0
    assert len(server.trials) - before == -(-before // 6)


@pytest.mark.parametrize(
    ("refuses", "last"),
    [
        (lambda body: body.get("logprobs") and refusal(403, "You are not allowed to request logprobs"), None),
        (lambda body: body.get("logprobs") and refusal(422, "Extra inputs are not permitted"), None),
        (lambda body: body.get("top_logprobs", 0) > 5 and refusal(400, "top_logprobs must be at most 5"), 5),
    ],
)
def test_a_model_that_refuses_log_probabilities_is_asked_for_less_from_then_on(refuses, last, serve):
    server = serve(lambda request: refuses(request.body) or "A")
    bench.run("chat:stand-in", "colour", budget=4)
    assert {request.body.get("top_logprobs") for request in server.requests[1:]} == {last}


def test_a_higher_limit_asks_again_though_the_server_did_not_count_the_hidden_reasoning(serve):
    serve(lambda request: completion("", "length", 3) if request.body["max_tokens"] < 1000 else "B")
    with pytest.raises(bench.BenchError, match="A higher #max_tokens"):
        bench.run("chat:stand-in#max_tokens=200", "colour", budget=4)
    assert bench.run("chat:stand-in#max_tokens=8000", "colour", budget=4)[0].measures["unanswered"].value == 0


def test_a_null_log_probability_loses_no_answer(serve):
    token = {"token": "B", "logprob": None, "top_logprobs": [{"token": "A", "logprob": None}]}
    serve(lambda _: completion("B", logprobs={"content": [token]}))
    assert bench.run("chat:stand-in", "colour", budget=4)[0].measures["unanswered"].value == 0


def test_neither_the_models_name_nor_a_short_key_garbles_the_cause(serve, cli, monkeypatch):
    serve(lambda _: refusal(404, 'model "a-vision" not found in this context, key x'))
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    said = cli("run", "-m", "chat:a-vision", "-t", "colour", "--json").json()[0]["error"]
    assert "has no model a-vision" in said
    assert "context, key ***" in said


def test_no_more_requests_run_at_once_than_the_user_allows(serve):
    three, running, most = threading.Barrier(3, timeout=20), set(), []

    def counts(request):
        running.add(request.number)
        most.append(len(running))
        if 3 <= request.number <= 8:
            three.wait()
        running.remove(request.number)
        return "A"

    serve(counts)
    bench.run("chat:stand-in#parallel=3", "colour", budget=12)
    assert max(most) == 3


def test_after_a_rate_limit_no_request_comes_before_its_time(serve):
    times, both = [], threading.Barrier(2, timeout=20)

    def limits(request):
        times.append(time.monotonic())
        if request.number in (3, 4):
            both.wait()
            time.sleep(0.3 * (request.number == 4))
        return refusal(429, "Slow down", {"Retry-After": "1"}) if request.number == 3 else "A"

    serve(limits)
    (result,) = bench.run("chat:stand-in#parallel=2", "colour", budget=4)
    assert result.measures["unanswered"].value == 0
    assert min(times[5:]) - times[3] >= 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda sent: refusal(401, f"Incorrect API key: {sent}"), "Check OPENAI_API_KEY"),
        (lambda _: refusal(404, "The model `x` does not exist"), "has no model stand-in. It offers: stand-in, other"),
        (lambda _: refusal(400, "image_url is only supported by certain models"), "does not seem to take images"),
        (lambda _: refusal(400, "At most 1 image(s) may be provided in one prompt."), "one image a request"),
        (lambda _: refusal(429, "Check your billing", code="insufficient_quota"), "quota is used up"),
        (lambda _: refusal(429, "Come back tomorrow", {"Retry-After": "86400"}), "Come back tomorrow"),
        (lambda sent: Raw(200, {"error": {"message": f"A. {sent}"}}), "gave no chat completion"),
        (lambda _: Raw(200, "<html>A</html>"), "usually ends in /v1"),
        (None, "cannot be reached"),
    ],
)
@pytest.mark.parametrize("login", ["", "ann:p%40ss-word@"])
def test_a_wrong_call_fails_at_once_with_its_cause_and_shows_no_secret(
    answer, cause, login, serve, cli, monkeypatch, tmp_path
):
    server = serve(lambda request: answer(request.headers["authorization"] + " p@ss-word" * bool(login)))
    if answer is None:
        server.close()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", f"//{login}"))
    done = cli(*RUN, "-t", "comparison", "--quick", "--budget=30")
    assert done.status == 1, done.err
    assert [cause in each["error"] for each in done.json()] == [True, True], done.err
    assert len(server.requests) <= 6  # Three trials, each with and without log probabilities.
    for secret in ("very-secret", "ss-word", base64.b64encode(b"ann:p@ss-word").decode()):
        assert secret not in done.out + done.err


def test_no_secret_reaches_a_file_or_a_traceback(serve, cache, monkeypatch, tmp_path, capsys):
    server = serve(
        lambda request: (
            f"Answer: A. {request.headers['authorization']}"
            if request.number < 20
            else refusal(401, "sk-very-secret-key")
        )
    )
    monkeypatch.setenv("BENCH_DEBUG", "1")
    bench.run("chat:stand-in", "colour", budget=4, out=tmp_path / "results")
    with pytest.raises(bench.BenchError):
        bench.run("chat:stand-in", "colour", budget=40)
    said = capsys.readouterr().err
    assert server.requests[0].headers["authorization"] == "Bearer sk-very-secret-key"
    assert "Traceback" in said
    assert "very-secret" not in said
    assert [path for path in tmp_path.rglob("*.*") if path.is_file() and b"very-secret" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("environment", "spec", "cause"),
    [
        ({"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}, "chat:x", "set OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "ann:secret@127.0.0.1:1/v1"}, "chat:x", "must be an address"),
        ({"OPENAI_BASE_URL": "http://ann:12/secret@127.0.0.1:1/v1"}, "chat:x", "write / as %2F"),
        ({"OPENAI_API_KEY": "secret\nkey"}, "chat:x", "line break"),
        ({}, "chat:x#temperature=hot", "#temperature is a number from 0 to 2"),
        ({}, "chat:x#parallel=0", "#parallel is a whole number"),
        ({}, "chat:", "name on the server"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(environment, spec, cause, serve, cli, monkeypatch):
    server = serve(lambda _: "A")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    done = cli("run", "-m", spec, "-t", "colour")
    assert done.status == 2
    assert cause in done.err
    assert "secret" not in done.err
    assert server.requests == []
