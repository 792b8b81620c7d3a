"""A chat model's score is its own, whole answer. The servers here are stand-ins, built from the services' documents."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import bench
from stand_in import Raw, completion, refusal
from toys import ROOT

RUN = ("run", "-m", "chat:stand-in", "-t", "colour", "--json")
PROSE = "Going through each choice:\nA. Too dark.\nB. Green.\nC. Red.\n\nPanel C is the odd one."


def share(result, letter):
    return result["breakdowns"]["choices_by_position"][letter]["value"]


def responses(result):
    return pd.read_csv(Path(result["file"]).with_suffix(".responses.csv"), keep_default_na=False)


def test_a_reply_that_marks_no_letter_is_followed_up_once_in_the_same_conversation(serve, cli):
    server = serve(lambda request: "C" if request.is_follow_up else PROSE)
    (result,) = cli(*RUN, "--budget=8").json()
    assert share(result, "C") == 1
    assert responses(result)[["text", "follow_up"]].drop_duplicates().values.tolist() == [[PROSE, "C"]]
    first, *rest = next(request for request in server.trials if request.is_follow_up).body["messages"]
    assert [first] in [request.body["messages"] for request in server.trials]
    assert [(message["role"], message["content"][:20]) for message in rest] == [
        ("assistant", PROSE[:20]),
        ("user", "Reply with the lette"),
    ]
    paid = len(server.trials)
    assert paid == 2 * len({request.question for request in server.trials})
    cli(*RUN, "--budget=8", "--force")
    assert len(server.trials) == paid


@pytest.mark.parametrize("again", ["I cannot tell.", refusal(400, "This exceeds the model's context length")])
def test_a_follow_up_that_gives_no_letter_leaves_the_trial_unanswered(again, serve, cli):
    server = serve(lambda request: again if request.is_follow_up else PROSE if request.number > 11 else "A")
    (result,) = cli(*RUN, "--budget=8").json()
    assert result["measures"]["unanswered"]["value"] == 1
    assert {len(request.body["messages"]) for request in server.trials} == {1, 3}


def test_a_follow_up_that_fails_for_another_reason_is_no_answer_and_is_asked_again(serve, cli):
    no_credit = refusal(400, "Your credit balance is too low")
    server = serve(lambda request: no_credit if request.number > 12 else PROSE if request.number == 12 else "A")
    assert "credit balance" in cli(*RUN, "--budget=8").json()[0]["error"]
    server.habit = lambda request: "C" if request.is_follow_up else PROSE
    assert share(cli(*RUN, "--budget=8").json()[0], "C") == 1


@pytest.mark.usefixtures("undrawn")
def test_scattered_trials_that_stay_empty_do_not_keep_a_task_from_its_score(serve, cli):
    serve(lambda request: "" if int(request.question, 16) % 6 == 0 and request.number > 11 else "B")
    for _ in range(2):
        assert 24 / 240 < cli(*RUN, "--budget=240").json()[0]["measures"]["unanswered"]["value"] < 0.2


def test_a_reply_that_ended_by_itself_under_the_users_limit_is_whole_however_long_it_thought(serve):
    answer = completion("B")
    answer.body["usage"]["total_tokens"] = 1000
    serve(lambda _: answer)
    assert bench.run("chat:stand-in#max_tokens=200", "colour", budget=4)[0].measures["unanswered"].value == 0


@pytest.mark.parametrize("ending", ["abort", None, "error"])
def test_a_reply_that_broke_off_is_no_reply_and_is_asked_again(ending, serve, cli):
    seen = set()

    def breaks_off_at_first(request):
        is_new = request.question not in seen
        seen.add(request.question)
        return completion("Answer: A", ending) if is_new else "B"

    server = serve(breaks_off_at_first)
    assert share(cli(*RUN, "--budget=8").json()[0], "B") == 1
    server.habit = lambda _: completion("Answer: A", ending)
    assert "broke off" in cli(*RUN, "--budget=9").json()[0]["error"]


def test_empty_replies_are_asked_again_by_the_same_command(serve, cli):
    server = serve(lambda _: "B")
    cli(*RUN, "--budget=20")
    server.habit = lambda _: " "
    spell = cli(*RUN, "--budget=24")
    assert spell.json()[0]["measures"]["unanswered"]["reason"] == "4 of the replies were empty"
    assert "13 trials got no answer. The latest replies were empty" in cli(*RUN, "--budget=50").json()[0]["error"]
    server.habit = lambda _: "B"
    assert cli(*RUN, "--budget=24").json()[0]["measures"]["unanswered"]["value"] == 0


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "reasoning_content": "Hmm. Answer: B"},
        {"content": "", "reasoning": "B"},
        {"content": "B", "reasoning_content": "Answer: A"},
        {"content": [{"type": "output_text", "text": "B"}]},
        {"content": [{"type": "thinking", "text": "Answer: A"}, {"type": "text", "text": "Answer: B"}]},
        {"content": ["Answer:", " B"]},
    ],
)
def test_the_answer_is_found_wherever_the_server_puts_it(message, serve, cli):
    serve(lambda _: Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]}))
    assert share(cli(*RUN, "--budget=4").json()[0], "B") == 1


def swap_the_name(server):
    server.served_as = "other.gguf"


def move_the_tag(server):
    server.listing[0]["created"] = 2


def swap_the_weights(server):
    server.listing[0]["root"] = "/models/other"


@pytest.mark.parametrize("swap", [swap_the_name, move_the_tag, swap_the_weights])
def test_two_models_behind_one_name_never_make_one_score(swap, serve, cli):
    server = serve(lambda _: "A")
    listing = {"id": "stand-in:latest", "owned_by": "library", "created": 1, "root": "/models/first"}
    server.listing = [dict(listing)]
    (first,) = cli(*RUN, "--budget=8").json()
    swap(server)
    server.habit = lambda _: "B"
    swapped = cli(*RUN, "--budget=8")
    assert "Another model is served" in swapped.err
    assert share(swapped.json()[0], "B") == share(cli(*RUN, "--budget=12").json()[0], "B") == 1
    assert swapped.json()[0]["file"] != first["file"]

    server.listing, server.served_as, paid = [listing], "stand-in", len(server.trials)
    assert share(cli(*RUN, "--budget=8", "--force").json()[0], "A") == 1
    assert len(server.trials) == paid + (swap is swap_the_name)


def test_what_a_restart_changes_and_a_list_that_fails_cost_nothing(serve, cli):
    server = serve(lambda _: "A")
    for created, context in ((1, 4096), (2, 8192), (None, None)):
        meta = {"n_params": 5, "n_ctx": context}
        server.listing = created and [{"id": "stand-in", "owned_by": "llamacpp", "created": created, "meta": meta}]
        assert cli(*RUN, "--budget=8", "--force").status == 0
    assert len(server.trials) == len({request.question for request in server.trials})
    assert [request.body["max_tokens"] for request in server.requests if request.is_probe] == [16, 16]


@pytest.mark.parametrize(
    "probed",
    [refusal(400, "The output limit was reached"), Raw(200, completion("OK").body | {"model": "a model for text"})],
)
def test_where_a_small_request_does_not_show_what_is_served_one_trial_does(probed, serve, cli):
    server = serve(lambda _: "A")
    server.probed = probed
    cli(*RUN, "--budget=8")
    paid, server.habit = len(server.trials), lambda _: "B"
    assert share(cli(*RUN, "--budget=8", "--force").json()[0], "A") == 1
    assert len(server.trials) == paid + 1
    swap_the_name(server)
    assert share(cli(*RUN, "--budget=8").json()[0], "B") == 1


def test_a_model_that_is_swapped_during_a_run_stops_it(serve, cli):
    def swaps(request):
        server.served_as = "stand-in" if request.number < 15 else "other"
        return "A"

    server = serve(swaps)
    assert "began to answer as other" in cli(*RUN, "--budget=30").json()[0]["error"]


def test_check_and_run_name_the_served_model_and_kept_replies_score_with_the_server_down(serve, cli):
    server = serve(lambda _: "A")
    server.served_as = "/home/ann/smol.gguf"
    assert "a model that it calls smol.gguf" in cli("check", "chat:stand-in").err
    up = cli(*RUN, "--budget=8")
    assert "a model that it calls smol.gguf" in up.err
    assert up.json()[0]["setup"]["asking"]["served as"] == "smol.gguf"
    assert "/home/ann" not in up.out
    server.close()
    down = cli(*RUN, "--budget=8", "--force")
    assert "the kept replies of smol.gguf are used" in down.err
    assert [down.json()[0][key] for key in ("file", "measures")] == [up.json()[0][key] for key in ("file", "measures")]


@pytest.fixture
def paid_under_0_2(serve, tmp_path):
    """A stand-in whose cache holds what release 0.2.0 kept for `colour` at a budget of 6, with that release's keys."""
    from bench.api.files import digest

    server = serve(lambda _: "D")
    server.served_as = "stand-in-1"
    folder = tmp_path / "cache" / "bench-v1" / "replies" / digest(server.url, "stand-in", {}, 1)[:32]
    shutil.copytree(ROOT / "tests" / "released" / "replies", folder)
    return server, [json.loads(path.read_text())["text"] for path in folder.glob("*.json")]


def test_replies_from_release_0_2_count_unless_they_were_empty(paid_under_0_2, cli):
    server, texts = paid_under_0_2
    assert texts.count("") == 1
    assert texts.count("Panel A is only rotated. The kite in D breaks the rule.") == 1
    (result,) = cli(*RUN, "--budget=6").json()
    assert sorted(request.is_follow_up for request in server.trials) == [False, True]
    assert sorted(responses(result)["choice"]) == [2, 2, 2, 2, 4, 4]


def test_replies_from_release_0_2_do_not_count_for_another_served_model(paid_under_0_2, cli):
    server, _ = paid_under_0_2
    server.served_as = "stand-in-2"
    assert share(cli(*RUN, "--budget=6").json()[0], "D") == 1


@pytest.mark.parametrize("text", ["\n=1+1", "\t@SUM(A1)", "'=1+1", " \r\n-2"])
def test_a_reply_that_looks_like_a_formula_stays_text_and_reads_back(text, serve, cli):
    from bench.store import attachments
    from bench.store.results import read_result

    serve(lambda request: "A" if request.is_follow_up else text)
    (result,) = cli(*RUN, "--budget=4").json()
    expected, path = text.replace("\r\n", "\n"), Path(result["file"])
    assert set(responses(result)["text"]) == {f"'{expected}"}
    assert set(attachments.read(path, read_result(path)).responses["text"]) == {expected}


def test_verify_reads_the_stored_replies_again(serve, cli, tmp_path):
    from bench.store import attachments
    from bench.store.results import read_result, save_result

    serve(lambda request: "C" if request.is_follow_up else PROSE)
    path = Path(cli(*RUN, "--budget=8").json()[0]["file"])
    assert cli("verify", "results").status == 0
    table = attachments.read(path, result := read_result(path)).responses
    forged = bench.Score({}, table.assign(follow_up="B"))
    save_result(tmp_path / "results", *attachments.attach(result, forged, trials=False))
    assert "is not what the stored reply says" in cli("verify", "results").out
