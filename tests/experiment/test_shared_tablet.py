"""Several people on one device: each answer ends in its own participant's file."""

import itertools
import random
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

import bench
from bench.humans.attempts import read_attempts
from bench.humans.exclusions import same_participant
from tablet import CLOCK, RELEASED, edit

SOMEONE_ELSE = "Start again with someone else"


def rows_in(path):
    table = pd.read_csv(path, dtype={"participant": str, "age": str}, keep_default_na=False)
    return table[table["phase"].isin(["main", "control"])].astype({"rt_ms": int})


def collect(open_tab, home, folder):
    return open_tab(f"{home}?collect").confirm().save("Save all in one file", folder)


def counts(path):
    return rows_in(path)["participant"].value_counts().to_dict()


@pytest.mark.parametrize("second", ["participant=bob", "age=5"])
def test_back_leads_to_a_page_that_says_it_is_stale_and_records_nothing(second, answers, home, device, tmp_path):
    open_tab = device()
    tab = answers.give(open_tab(f"{home}?participant=ann"), 3)
    option = tab.look()["boxes"][0]
    answers.give(tab.open(f"{home}?{second}"), 2).back()
    assert "out of date" in tab.text
    assert tab.page.evaluate("fromCache")
    tab.tap(option)
    tab.page.keyboard.press("a")
    assert "out of date" in tab.reload().text
    assert tab.look()["buttons"] == []
    tab.page.evaluate("history.forward()")
    tab.page.wait_for_url(f"**{second}", wait_until="commit")
    answers.give(tab)
    kept = counts(collect(open_tab, home, tmp_path))
    assert kept.pop("ann") == 3
    assert list(kept.values()) == [12]


@pytest.mark.parametrize("is_told", [True, False])
def test_an_old_tab_records_nothing_even_if_the_browser_never_told_it(is_told, answers, home, device, tmp_path):
    deaf = "addEventListener('storage', (event) => event.stopImmediatePropagation());"
    open_tab = device(clock=CLOCK if is_told else CLOCK + deaf)
    old = answers.give(open_tab(home), 3)
    trial, first = old.look(), old.whose
    new = answers.give(open_tab(f"{home}?participant=bob"), 2)
    old.page.bring_to_front()
    assert ("out of date" in old.text) == is_told
    old.tap(trial["boxes"][0])
    assert "out of date" in old.text
    new.page.bring_to_front()
    answers.give(new)
    assert counts(collect(open_tab, home, tmp_path)) == {first: 3, "bob": 12}


def test_a_session_says_whose_it_is_and_another_id_age_or_group_starts_a_new_one(answers, home, device):
    tab = answers.give(device()(f"{home}?age=7&group=children"), 1)
    name = tab.whose.split()[0]
    assert re.search(rf"(?s)Welcome back.*{name}\s+Age in years\s+7\s+Group\s+children", tab.reload().text)
    assert "I agree" in tab.open(f"{home}?age=30&group=children").text
    answers.give(tab.open(f"{home}?participant=ann&age=7&group=children"), 1)
    for other in ("participant=ann&age=30", "participant=ann&group=adults", "participant=anne", "age=7&group=children"):
        assert "I agree" in tab.open(f"{home}?{other}").text
    assert "Welcome back" in tab.open(f"{home}?participant=ann").text
    assert tab.whose == "ann · 7 · children"


def test_the_researcher_can_stop_a_session_and_take_it_up_again(answers, home, device, tmp_path, capsys):
    open_tab = device()
    tab = open_tab(f"{home}?participant=early").press("I agree")
    tab.hold_corner().confirm().save("Stop", tmp_path / "responses")
    answers.give(tab.open(f"{home}?participant=late"), 5)
    assert tab.hold_corner(ms=1000).look()["kind"] == "display"
    tab.hold_corner().press("Confirm", stays=True)
    assert "That is another number" in tab.text
    assert "Sessions" not in tab.text
    path = tab.confirm().save("Stop", tmp_path / "responses")
    assert re.search(r"(?s)late.*5 / 12 · stopped.*early.*0 / 12 · stopped", tab.text)
    assert path.name.endswith("-unfinished.csv")
    assert "was stopped" in tab.press("Go back").text
    with pytest.raises(bench.BenchError, match="no participant who finished"):
        bench.participants("colour", tmp_path / "responses")
    said = capsys.readouterr().err
    assert re.search(r"(?s)Left out early .* unfinished.* 0 of 12.*Left out late .* unfinished.* 5 of 12", said)
    answers.give(tab.hold_corner().confirm().press("Go on", row="late"))
    assert counts(collect(open_tab, home, tmp_path)) == {"late": 12}


def test_stopping_from_another_tab_halts_the_running_one(answers, home, device, tmp_path):
    open_tab = device()
    running = answers.give(open_tab(f"{home}?participant=ann"), 1)
    listing = open_tab(f"{home}?collect").confirm()
    listing.look()
    running.page.bring_to_front()
    answers.give(running, 2)
    listing.page.bring_to_front()
    assert counts(listing.save("Stop", tmp_path)) == {"ann": 3}
    running.page.bring_to_front()
    assert "was stopped" in running.press("Go on").text


def test_starting_again_asks_first_and_the_next_person_gets_the_next_share(answers, home, device, tmp_path):
    tab = answers.give(device()(f"{home}?participant=ann&age=6&share=3"), 3).reload()
    assert "Stop this session" in tab.press(SOMEONE_ELSE).text
    assert "Welcome back" in tab.press("Go back").text
    with tab.page.expect_download() as saved:
        tab.press(SOMEONE_ELSE).confirm()
    assert counts(saved.value.path()) == {"ann": 3}
    assert "Participant's id" in tab.press(SOMEONE_ELSE).text
    tab.page.fill("input", "bob")
    tab.press("Go on").press("I agree").page.fill("input", "4")
    answers.give(tab)
    assert tab.whose == "bob · 4"
    assert tab.page.url.endswith("share=4")
    assert "To confirm, type" in tab.press(SOMEONE_ELSE).text


def test_the_next_participant_gets_the_open_addresss_group_which_is_shown_first(answers, home, device):
    tab = answers.give(device()(f"{home}?group=adults"), 1)
    tab.open(f"{home}?group=children").press("I do not agree").hold_corner().confirm().press(SOMEONE_ELSE)
    assert re.search(r"Group\s+children", tab.text)
    assert "Sessions in this browser" in tab.press("Go back").text
    answers.give(tab.press(SOMEONE_ELSE).press("Go on"), 1)
    assert tab.page.evaluate("Record.all().map((record) => record.fields.head.group)") == ["children", "adults"]
    assert SOMEONE_ELSE not in tab.open(f"{home}?collect").confirm().look()["buttons"]


def test_going_on_with_an_earlier_child_or_declining_neither_repeats_nor_skips_a_share(answers, home, device):
    def next_child(name):
        tab.hold_corner().confirm().press(SOMEONE_ELSE).fill(name).press("Go on")
        return tab

    tab = device()(f"{home}?participant=ann&share=1").press("I agree")
    next_child("bob").press("I agree").hold_corner().confirm().press("Go on", row="ann")
    next_child("cy").press("I do not agree")
    next_child("dee").press("I agree").look()
    shares = tab.page.evaluate("Record.all().map(({fields}) => [fields.head.participant, fields.address.share])")
    assert dict(shares) == {"ann": "1", "bob": "2", "dee": "3"}


def test_a_double_tap_on_stop_does_not_undo_it(answers, home, device):
    tab = device()(f"{home}?participant=ann").press("I agree").hold_corner().confirm()
    stop = tab.look()["boxes"][tab.look()["buttons"].index("Stop")]
    tab.press("Stop", stays=True)
    for ms in (100, 400):
        tab.skip(ms)
        tab.tap(stop)
    assert "0 / 12 · stopped" in tab.text


def test_opening_ones_own_link_in_a_stale_tab_goes_on_and_ends_with_thanks(answers, home, device):
    open_tab = device()
    tab = answers.give(open_tab(f"{home}?participant=ann"), 9)
    open_tab(f"{home}?participant=bob").look()
    tab.page.bring_to_front()
    assert "open your own link again" in tab.text
    assert "Welcome back" in tab.open(f"{home}?participant=ann").text
    assert answers.give(tab).text.startswith("That was all")


def test_a_namesake_of_another_age_takes_the_test_and_counts(answers, home, device, tmp_path):
    def arrive(age):
        return tab.open(f"{home}?participant=&age=").fill("ann").press("Go on").fill(age).press("Go on")

    open_tab = device()
    tab = answers.give(open_tab(f"{home}?participant=ann&age=5"))
    assert "already taken part" in arrive("5").text
    answers.give(arrive("7"))
    counted = bench.participants("colour", collect(open_tab, home, tmp_path))
    assert list(counted["participant"]) == ["ann (age 5)"] * 4 + ["ann (age 7)"] * 4


def test_the_page_and_the_reader_tell_people_apart_alike(home, device):
    groups = ["", "Year 1", "year_1.0", "year  1.", "year 1,000", "<6", ">6", "Straße", "STRASSE", "\uff39ear 1"]
    people = [
        {"participant": name, "group": group, "age": age}
        for name, group, age in itertools.product(["ann", "Ann"], groups, ["", "6", "6.5"])
    ]
    on_the_page = device()(home).page.evaluate(
        "(people) => people.flatMap((one) => people.map((other) => sameParticipant(one, other)))", people
    )
    model = read_attempts(RELEASED / "colour-collected.csv")[0][0]
    attempts = [replace(model, **person | {"age": float(person["age"] or 0) or None}) for person in people]
    assert on_the_page == [same_participant(*pair) for pair in itertools.product(attempts, repeat=2)]


def test_space_scrolls_a_long_consent_text_and_never_gives_consent(answers, home, device, tmp_path):
    edit(tmp_path / "study/texts.js", consent=str(["A paragraph of the consent form."] * 40))
    tab = device("desktop")(home)
    tab.look()
    tab.skip(1000)
    tab.page.keyboard.press("Space")
    tab.page.wait_for_function("document.querySelector('.page').scrollTop > 100", polling=20)
    for key in ("Space", "Space", "Space", "Enter"):
        tab.page.keyboard.press(key)
    assert "consent form" in tab.text
    assert "Nothing was recorded" in tab.press("I do not agree").text
    assert tab.page.evaluate("Record.all().length") == 0


def test_a_repeated_id_is_told_so_and_studies_on_one_host_are_apart(answers, home, device, tmp_path):
    shutil.copytree(tmp_path / "study", tmp_path / "second")
    open_tab = device()
    tab = answers.give(open_tab(f"{home}?participant=ann"))
    assert "That was all" in tab.reload().text
    answers.give(tab.open(f"{home.replace('study', 'second')}?participant=ann"), 2)
    text = tab.open(f"{home}?participant=ann").text
    assert "already taken part" in text
    assert "That was all" not in text
    assert counts(collect(open_tab, home, tmp_path)) == {"ann": 12}


def test_an_age_is_read_in_any_scripts_digits_and_refused_in_the_labs_words(answers, home, device, tmp_path):
    edit(tmp_path / "study/texts.js", wrong_age='"Un nombre, svp."')
    tab = device()(home)
    ages = {"\u0666": "6", "\uff16": "6", "6 ": "6", "\u06f1\u06f0\u066b\u06f5": "10.5", "\u096f": "9"}
    for count, (typed, age) in enumerate(ages.items()):
        tab.open(f"{home}?participant={count}&age=").press("I agree").page.fill("input", typed)
        assert "some pictures" in tab.press("Go on").text
        assert tab.whose == f"{count} · {age}"
    tab.open(f"{home}?age=").press("I agree")
    for typed in ("", "six", "6\u00b2", "130", "-1"):
        tab.page.fill("input", typed)
        assert "Un nombre, svp." in tab.press("Go on", stays=True).text


def test_steady_tapping_is_flagged_in_the_file_and_the_list_and_counted_in_the_report(
    answers, home, device, tmp_path, capsys
):
    tab = answers.give(answers.give(device()(f"{home}?participant=ann"), 6, ms=40))
    path = tab.save("Save the file again", tmp_path)
    assert list(rows_in(path)["too_fast"]) == [1] * 6 + [0] * 6
    assert "very fast answers: 6" in tab.hold_corner().confirm().text
    assert list(bench.participants("colour", path)["rt_ms"]) == [500, 500]
    assert "2 of 4 answers came in under 200 ms, and are left out" in capsys.readouterr().err


@pytest.mark.parametrize(
    "refusal",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError'); }});",
        "if (location.host) localStorage.other = 'x'.repeat(5 * 2 ** 20 - 1000);",
    ],
    ids=["blocked", "full"],
)
def test_a_browser_that_cannot_keep_answers_says_so_before_anyone_starts(refusal, home, device):
    tab = device(clock=CLOCK + refusal)(home)
    assert "cannot keep answers" in tab.text
    assert tab.look()["buttons"] == []
    assert "There are none" in tab.hold_corner().confirm().text


def test_storage_that_is_erased_or_fails_halfway_costs_no_answer(answers, home, device, tmp_path):
    tab = answers.give(device()(f"{home}?participant=ann"), 2)
    tab.page.evaluate("localStorage.clear()")
    answers.give(answers.give(tab, 1).reload(), 1)
    tab.page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    assert "can keep no more" in answers.give(tab, 1).text
    assert counts(tab.save("Save the file", tmp_path)) == {"ann": 5}


def test_the_page_never_claims_that_a_download_worked(answers, home, device):
    tab = answers.give(device(accept_downloads=False)(home))
    assert "was asked to save" in tab.text
    assert "saved" not in tab.text
    assert re.search(r"(?s)Safari does after seven days.*12 / 12 · finished", tab.hold_corner().confirm().text)


def test_a_file_says_plainly_whose_it_is_and_when_it_began(answers, home, device, tmp_path):
    tab = answers.give(device(timezone_id="Asia/Tokyo")(home))
    path = tab.save("Save the file again", tmp_path)
    ((name, started),) = set(rows_in(path)[["participant", "started"]].itertuples(index=False))
    began = datetime.fromisoformat(started).replace(tzinfo=ZoneInfo("Asia/Tokyo"))
    assert timedelta(0) <= datetime.now(began.tzinfo) - began < timedelta(minutes=10)
    assert tab.whose == name
    assert path.name == f"colour-{name}-{began:%Y-%m-%d_%H%M%S}.csv"
    assert path.name in tab.text
    path = answers.give(tab.open(f"{home}?participant=-5")).save("Save the file again", tmp_path)
    assert set(rows_in(path)["participant"]) == set(bench.participants("colour", path)["participant"]) == {"-5"}


def test_a_labs_files_and_sessions_from_release_0_2_0_work_with_this_page(answers, home, device, tmp_path):
    for name in ("texts.js", "settings.js"):
        shutil.copy(RELEASED / name, tmp_path / "study")
    tab = device()(f"{home}?participant=cy")
    tab.page.evaluate(
        "(text) => { Object.assign(localStorage, JSON.parse(text)); }", (RELEASED / "storage.json").read_text()
    )
    assert "Voulez-vous participer ?" in tab.text
    assert "was asked to save" in answers.give(tab).text
    assert re.search(r"(?s)cy.*another folder.*bob.*3 / 12.*ann.*12 / 12", tab.hold_corner().confirm().text)
    assert counts(tab.save("Save the file", tmp_path, row="ann ·")) == {"ann": 12}
    rows = rows_in(answers.give(tab.press("Go on", row="bob ·")).save("Save the file again", tmp_path))
    assert list(rows["rt_ms"][:4]) == [283, 284, 283, 500]
    assert list(rows["seen_before"]) == [*[""] * 3, "1", *"0" * 8]
    assert tab.hold_corner().confirm().text.count("bob") == 1


def test_sessions_of_the_release_with_a_list_go_on_and_are_saved_as_they_were(answers, home, device, tmp_path):
    released = RELEASED / "with-session-list"
    shutil.copy(released / "texts.js", tmp_path / "study")
    tab = device()(f"{home}?collect")
    tab.page.evaluate(
        "(text) => { Object.assign(localStorage, JSON.parse(text)); }", (released / "storage.json").read_text()
    )
    then, now = (
        rows_in(released / "colour-collected.csv"),
        rows_in(tab.confirm().save("Save all in one file", tmp_path)),
    )
    # A file says when its session began in the time zone of the device that saves it.
    columns = then.columns.drop("started")
    assert now[columns].equals(then[columns])
    assert "already taken part" in tab.open(f"{home}?participant=ann&age=6&group=children").text
    assert "Welcome back" in tab.open(f"{home}?participant=bob&age=7&group=children").text
    path = answers.give(tab).save("Save the file again", tmp_path)
    assert list(bench.participants("colour", path)["rt_ms"]) == [700, 500, 500, 500]


@dataclass
class Child:
    name: str
    age: str
    """No two children have the same, so it tells whose a file is even where the id is random."""
    answers: list[tuple] = field(default_factory=list)
    sightings: dict = field(default_factory=lambda: defaultdict(set))


class Day:
    """Children press whatever is in front of them. Only the researcher types, or reads whose page it is."""

    def __init__(self, open_tab, home, answers, seed):
        self.open_tab, self.home, self.answers, self.rng = open_tab, home, answers, random.Random(seed)
        self.tabs, self.downloads, self.happened, self.clock = [], [], set(), iter(range(300, 10_000))
        self.walked_off = set()

    @property
    def tab(self):
        return self.tabs[-1]

    def address(self, child):
        return f"{self.home}?age={child.age}" + (f"&participant={child.name}" if child.name else "")

    def new_tab(self, address):
        self.tabs.append(self.open_tab(address))
        self.tab.page.on("download", lambda download: self.downloads.append(download))
        if len(self.tabs) > 3:
            self.tabs.pop(0).page.close()

    def seat(self, child):
        """The researcher takes up the child's session from the list, or else starts one."""
        if f"· {child.age}\n" in self.tab.hold_corner().confirm().text:
            self.tab.press("Go on", row=f"· {child.age}\n")
        else:
            self.tab.open(self.address(child))

    def welcome(self, child):
        """Start a child's session, and return the mishap that would lead to the page of the child before."""
        way = self.rng.choice(["new tab", "new address", "new address", "button"]) if self.tabs else "new tab"
        self.happened.add(way)
        if way == "new tab":
            self.new_tab(self.address(child))
            return "old tab"
        if way == "new address":
            self.tab.open(self.address(child))
        else:
            self.tab.hold_corner().confirm().press(SOMEONE_ELSE)
        return "back"

    def mishap(self, kind, child):
        if kind == "reload":
            self.tab.reload()
        elif kind == "second tab":
            self.new_tab(self.address(child))
        elif kind == "back" and self.tab.page.evaluate("navigation.canGoBack"):
            self.tab.back().look()
            kind = "back to a cached page" if self.tab.page.evaluate("window.fromCache") else kind
        elif kind == "old tab" and len(self.tabs) > 1:
            self.tabs.append(self.tabs.pop(-2))
            self.tab.page.bring_to_front()
        else:
            return
        self.happened.add(kind)
        if kind not in ("reload", "second tab"):
            if any(f" {age}" in self.tab.whose for age in self.walked_off - {child.age}):
                self.happened.add(f"{kind} of an unfinished child")
            if self.rng.random() < 0.4:
                self.tab.reload()

    def sit(self, child, until, first_mishap=None):
        early = self.rng.randrange(6) if first_mishap else None
        for step in itertools.count():
            screen = self.tab.look()
            phase, trial, right = self.answers.of(screen) if screen["kind"] != "page" else (None, None, None)
            child.sightings[phase, trial].add(screen["id"])
            if len(child.answers) >= until:
                return
            if step == early:
                self.mishap(first_mishap, child)
            elif self.rng.random() < 0.05 and "out of date" not in screen["text"]:
                self.mishap(self.rng.choice(["reload", "back", "old tab", "second tab"]), child)
            elif phase:
                place, ms = right if phase == "control" else self.rng.randrange(4), next(self.clock)
                self.tab.choose(screen, place, ms=ms)
                if phase != "practice":
                    child.answers.append((phase, trial, place + 1, ms, int(len(child.sightings[phase, trial]) > 1)))
            elif screen["buttons"][:1] in (["I agree"], ["Go on"]):
                if self.tab.page.locator("input").count():
                    self.tab.page.fill("input", child.age if "Age" in screen["text"] else child.name or f"c{child.age}")
                self.tab.press(screen["buttons"][0])
            else:
                self.seat(child)

    def play(self, children):
        waiting = list(children)
        while waiting:
            child = waiting.pop(0)
            if child.answers:
                self.walked_off.discard(child.age)
                self.seat(child)
                self.sit(child, until=12)
            else:
                self.sit(child, 12 if self.rng.random() < 0.3 else self.rng.randrange(1, 11), self.welcome(child))
            if len(child.answers) < 12:
                leaving, later = (
                    self.rng.choice(["stopped", "walked off", "walked off"]),
                    self.rng.choice(["returns", "is gone"]),
                )
                self.happened |= {leaving, later}
                if leaving == "stopped":
                    self.tab.hold_corner().confirm().press("Stop", row=f"· {child.age}\n", stays=True)
                else:
                    self.walked_off.add(child.age)
                if later == "returns":
                    waiting.insert(self.rng.randint(1, 3), child)


def test_after_a_day_on_one_tablet_every_answer_is_in_the_right_file_exactly_once(
    answers, home, device, tmp_path, capsys
):
    children = [Child(f"child{count}" if count % 3 else "", f"{4 + count}.5") for count in range(12)]
    day = Day(device(), home, answers, seed=26)
    day.play(children)
    folder = tmp_path / "responses"
    rows = rows_in(collect(day.open_tab, home, folder)).astype({"trial": int, "choice": int, "seen_before": int})
    for child in children:
        theirs = rows[rows["age"] == child.age]
        columns = ["phase", "trial", "choice", "rt_ms", "seen_before"]
        assert list(theirs[columns].itertuples(index=False, name=None)) == child.answers
        assert theirs["attempt"].nunique() == 1
    assert len(rows) == sum(len(child.answers) for child in children)
    finished = [child for child in children if len(child.answers) == 12]
    counted = bench.participants("colour", folder)
    assert sorted(zip(counted["age"], counted["rt_ms"], strict=True)) == [
        (float(child.age), ms)
        for child in finished
        for phase, *_, ms, seen in child.answers
        if phase == "main" and not seen
    ]
    assert capsys.readouterr().err.count("unfinished or cut off") == len(children) - len(finished) > 0
    # The files that were saved during the day hold the beginning of one child's answers each.
    assert len(day.downloads) >= len(finished)
    for download in day.downloads:
        saved = rows_in(download.path())
        (child,) = (child for child in children if {child.age} == set(saved["age"]))
        assert list(saved["rt_ms"]) == [ms for *_, ms, _ in child.answers[: len(saved)]]
    assert day.happened >= {"reload", "second tab", "button", "stopped", "returns"}
    assert day.happened >= {"back to a cached page of an unfinished child", "old tab of an unfinished child"}
