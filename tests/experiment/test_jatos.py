"""The experiment under a stand-in for JATOS, as a participant from Prolific meets it."""

import random
from collections import defaultdict

import pytest

import bench
from bench.humans.attempts import read_attempts
from jatos_stand_in import FAULTS, Jatos
from tablet import edit, serving
from toys import wait_for


@pytest.fixture
def jatos(answers, tmp_path):
    server = Jatos(tmp_path / "study")
    with serving(server.handler) as server.host:
        server.link = f"{server.host}/publix/link"
        yield server
        server.closed.set()


@pytest.fixture
def held(jatos, tmp_path):
    """Gives the times of a participant's answers that JATOS's export holds, which tell the answers apart."""

    def read(name):
        (tmp_path / "jatos.txt").write_text(jatos.export(name), encoding="utf-8")
        copies = [attempt for attempt in read_attempts(tmp_path / "jatos.txt")[0] if attempt.participant == name]
        return [ms for _, ms in sorted({row for copy in copies for row in copy.rows["rt_ms"].items()})]

    return read


def last_page(tab):
    tab.page.get_by_role("button", name="Finish").wait_for()
    return tab


def test_answers_are_sent_as_they_come_and_the_link_resumes_in_a_new_run(jatos, held, answers, device, tmp_path):
    open_tab = device("phone")
    tab = answers.give(open_tab(f"{jatos.link}?PROLIFIC_PID=abc&SESSION_ID=private"), 2, ms=700)
    wait_for(lambda: held("abc") == [700, 700], seconds=20)
    tab.page.close()
    tab = open_tab(f"{jatos.link}?PROLIFIC_PID=abc&SESSION_ID=private")
    assert "Welcome back" in tab.text
    assert tab.look()["buttons"] == ["Go on"]
    last_page(answers.give(tab)).press("Finish").page.wait_for_url("**/end-redirect")
    assert held("abc") == [700] * 2 + [500] * 10
    assert [run.state for run in jatos.runs] == ["open", "finished"]
    # One trial was on the screen when the tab was closed.
    assert len(bench.participants("colour", tmp_path / "jatos.txt")) == 3
    assert "private" not in jatos.export()
    assert "already taken part" in last_page(tab.open(f"{jatos.link}?PROLIFIC_PID=abc")).text
    jatos.study_id = 2
    assert "I agree" in tab.open(f"{jatos.link}?PROLIFIC_PID=abc").text


def test_without_an_id_a_reload_resumes_and_a_new_run_is_a_new_person(jatos, answers, device):
    tab = answers.give(device()(jatos.link), 1)
    assert "Welcome back" in tab.reload().text
    assert "I agree" in tab.open(jatos.link).text


@pytest.mark.parametrize(("fault", "by_hand"), [("refuses", True), ("hangs", False)])
def test_the_completion_link_waits_for_delivery(fault, by_hand, jatos, held, answers, device, tmp_path):
    edit(tmp_path / "study/settings.js", completion_url=f'"{jatos.host}/complete"')
    tab = answers.give(device()(f"{jatos.link}?PROLIFIC_PID=abc"), 11)
    jatos.fault = fault
    assert "Saving your answers" in answers.give(tab).text
    tab.skip(15_000)
    assert "not confirmed" in tab.text
    assert tab.look()["buttons"] == ["Try again", "Save the file"]
    assert len(bench.participants("colour", tab.save("Save the file", tmp_path))) == 4
    assert len(held("abc")) < 12
    jatos.fault = None
    if by_hand:
        tab.press("Try again")
    else:
        wait_for(lambda: tab.skip(4000) or "Finish" in tab.text, seconds=20)
    last_page(tab)
    assert len(held("abc")) == 12
    # The participant has done their part, even if the run cannot be closed.
    jatos.fault = "refuses" if by_hand else None
    tab.press("Finish").page.wait_for_url("**/complete")
    assert jatos.runs[0].state == ("open" if by_hand else "finished")


def test_declining_aborts_the_run(jatos, device):
    tab = device()(f"{jatos.link}?PROLIFIC_PID=abc").press("I do not agree")
    assert "No answers were recorded" in tab.text
    wait_for(lambda: jatos.runs[0].state == "aborted", seconds=20)
    assert jatos.export() == ""


@pytest.mark.parametrize("missing", ["jatos.js", "initData"])
def test_a_jatos_that_does_not_start_is_not_taken_for_a_plain_host(missing, jatos, device):
    jatos.missing = {missing}
    tab = device()(f"{jatos.link}?PROLIFIC_PID=abc")
    assert "could not reach its server" in tab.text
    assert tab.look()["buttons"] == []


@pytest.mark.parametrize("stalled", ["jatos.js", "batch/open"])
def test_a_jatos_that_never_gets_ready_is_named_before_consent(stalled, jatos, device):
    jatos.stalled = {stalled}
    tab = device()("data:,")
    tab.page.goto(f"{jatos.link}?PROLIFIC_PID=abc", wait_until="domcontentloaded")
    tab.skip(15_000)
    assert "could not reach its server" in tab.text
    tab.skip(120_000)
    assert tab.look()["buttons"] == []


def test_the_page_stays_while_jatos_fails_at_finish(jatos, answers, device):
    tab = last_page(answers.give(device()(f"{jatos.host}/publix/single")))
    jatos.fault = "refuses"
    tab.press("Finish").page.get_by_text("could not finish").wait_for()
    # The run now ends, but the page hears of it neither from that request nor from a second one.
    jatos.fault, jatos.missing = "loses its reply", {"final/endPage.html"}
    tab.press("Try again")
    wait_for(lambda: jatos.runs[0].state == "finished", seconds=20)
    tab.skip(15_000)
    tab.page.get_by_text("could not finish").wait_for()
    jatos.fault, jatos.missing = None, set()
    tab.press("Try again").page.wait_for_url("**/end-redirect")


def test_either_of_two_tabs_of_one_run_can_go_on(jatos, held, answers, device):
    open_tab = device()
    first = answers.give(open_tab(f"{jatos.link}?PROLIFIC_PID=abc"), 2)
    second = open_tab(first.page.url)
    assert "Welcome back" in second.text
    first.page.bring_to_front()
    first.page.locator(".jatosOverlay").wait_for(state="attached")
    last_page(answers.give(first.press("Go on"))).press("Finish").page.wait_for_url("**/end-redirect")
    assert len(held("abc")) == 12
    second.page.bring_to_front()
    assert "Your answers are saved" in second.press("Go on").text


def test_pilots_do_not_count_and_a_personal_link_counts_once(jatos, answers, device, tmp_path, capsys):
    open_tab = device()
    last_page(answers.give(open_tab(f"{jatos.host}/publix/button")))
    assert open_tab(jatos.link + "?PROLIFIC_PID={{%25PROLIFIC_PID%25}}").press("I agree").whose.endswith("pilot")
    for browser in (open_tab, device()):
        last_page(answers.give(browser(f"{jatos.host}/publix/personal")))
    assert "already taken part" in last_page(open_tab(f"{jatos.host}/publix/personal")).text
    (tmp_path / "jatos.txt").write_text(jatos.export(), encoding="utf-8")
    assert list(bench.participants("colour", tmp_path / "jatos.txt")["participant"]) == ["worker-7"] * 4
    said = capsys.readouterr().err
    assert said.count("a pilot run") == 1
    assert said.count("a duplicate") == 1


def test_an_empty_id_is_asked_for_and_finds_its_session_in_a_new_run(jatos, answers, device):
    tab = answers.give(device()(f"{jatos.link}?participant=").fill("ann").press("Go on"), 1)
    assert "Welcome back" in tab.reload().text
    assert "Welcome back" in tab.open(f"{jatos.link}?participant=").fill("ann").press("Go on").text
    assert tab.whose == "ann"


def test_a_completion_link_on_a_plain_host_is_refused_before_anyone_starts(home, device, cli, tmp_path):
    edit(tmp_path / "study/settings.js", completion_url='"https://example.org/complete"')
    tab = device()(f"{home}?PROLIFIC_PID=abc")
    assert "not run by JATOS" in tab.text
    assert tab.look()["buttons"] == []
    assert "Sessions in this browser" in tab.open(f"{home}?collect").confirm().text
    assert "starts only under JATOS" in cli("experiment", "colour", "--budget=4", "--out=study").err


def test_under_a_jatos_that_fails_at_random_nobody_can_finish_before_it_holds_all_their_answers(
    jatos, held, answers, device, tmp_path
):
    clock, open_tab = iter(range(300, 10_000)), device("phone")
    given, scored, sightings = defaultdict(list), [], defaultdict(set)
    for seed in range(6):
        rng, name = random.Random(seed), f"person{seed}"
        link, quits_at = f"{jatos.link}?PROLIFIC_PID={name}", None if seed % 3 else rng.randrange(1, 11)
        tab = open_tab(link)
        while "Finish" not in (screen := tab.look())["buttons"] and len(given[name]) != quits_at:
            phase, trial, right = answers.of(screen) if screen["kind"] != "page" else (None, None, None)
            sightings[name, phase, trial].add(screen["id"])
            if len(given[name]) == 12:
                # A healthy server needs a moment of real time.
                tab.page.wait_for_timeout(30)
            if rng.random() < (0.4 if len(given[name]) == 12 else 0.25):
                jatos.fault = rng.choice([None, None, None, *FAULTS])
            if rng.random() < 0.1:
                jatos.catch_up()
            if rng.random() < 0.05:
                tab.reload() if rng.random() < 0.5 else tab.open(link)
            elif phase:
                if len(given[name]) == 11:
                    # The last answer matters most, so it meets each fault in turn.
                    jatos.fault = FAULTS[seed % 4]
                tab.choose(screen, right, ms=(ms := next(clock)))
                given[name] += [] if phase == "practice" else [ms]
                if phase == "main" and len(sightings[name, phase, trial]) == 1 and not quits_at:
                    scored.append((name, ms))
                tab.skip(rng.choice([0, 20_000]) if tab.look()["kind"] == "page" else 0)
            elif len(given[name]) < 12:
                tab.press(screen["buttons"][0])
            else:
                tab.skip(8000)
        if quits_at:
            jatos.fault = None
            wait_for(lambda tab=tab, name=name: tab.skip(4000) or held(name) == given[name], seconds=20)
        else:
            assert held(name) == given[name]
            jatos.catch_up()
            tab.press("Finish").page.wait_for_url("**/end-redirect")
        tab.page.close()
    jatos.catch_up()
    assert {name: held(name) for name in given} == given
    (tmp_path / "jatos.txt").write_text(jatos.export(), encoding="utf-8")
    counted = bench.participants("colour", tmp_path / "jatos.txt")
    assert list(zip(counted["participant"], counted["rt_ms"], strict=True)) == scored
