"""Scripted participants take the tests in Chromium. They go by the pixels on the screen, as a person would."""

import re
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import bench
from bench.api.stimuli import pixel_digest
from tablet import edit


@pytest.fixture
def participant(export, quick, tmp_path):
    """Exports a task, and gives a function that takes it in a tab."""

    def start(task, *options, practice=1):
        export(task, "--quick", *options, practice=practice)
        pool = quick(task).stimuli
        known = dict(zip(pool.digests, pool.table.to_dict("records"), strict=True))
        return partial(take, task=task, known=known, folder=tmp_path / "study")

    return start


def rarest(values):
    return min(range(len(values)), key=lambda place: Counter(values)[values[place]])


def solve(task, known, options, earlier):
    """The right position, and whether this participant's pattern is to get such a trial wrong."""
    rows = [known.get(pixel_digest(image)) for image in (earlier if task == "comparison" else options)]
    if task == "comparison":
        counts = [ndimage.label(np.asarray(image.convert("L")) == 255)[1] for image in earlier]
        return int(np.argmax(counts)), max(counts) / min(counts) < 1.1
    if not all(rows):
        looks = [pixel_digest(image) for image in options]
        return looks.index(pixel_digest(earlier[0])) if earlier else rarest(looks), False
    if task == "dmts":
        shape = known[pixel_digest(earlier[0])]["shape"]
        return [row["shape"] for row in rows].index(shape), int(shape[1:]) > 34
    column, hard = {"gt": ("role", "concept"), "oddball": ("variant", "shape"), "colour": ("hue", "light")}[task]
    return rarest([row[column] for row in rows]), task != "colour" and bool(re.search("square|kite|sym", rows[0][hard]))


def take(tab, *, task, known, folder, reload_at=None, stop_at=None, ms=250):
    """Go through to the end, and return how many trials were answered, practice included."""
    size, answered = tab.page.viewport_size, 0

    def picture(address):
        return Image.open(folder / "images" / Path(unquote(urlsplit(address).path)).name)

    while answered != stop_at:
        seen = tab.look()
        if answered == reload_at:
            tab.reload()
            reload_at = None
            continue
        if seen["kind"] == "page":
            if "That was all" in seen["text"]:
                break
            tab.press(seen["buttons"][0])
            continue
        assert not seen["scrolls"]
        for box in seen["boxes"]:
            assert 0 <= box["left"] < box["right"] <= size["width"]
            assert 0 <= box["top"] < box["bottom"] <= size["height"]
            assert min(box["width"], box["height"]) >= (90 if task != "colour" else 60)
        place, key = 0, "Space"
        if seen["kind"] != "picture":
            # Only its picture, place and letter tell an option from the others, and no two share a file.
            assert len({re.sub(r'src="[^"]*"|style="[^"]*"|>\w<', "", html) for html in seen["html"]}) == 1
            assert len({*seen["images"], *seen["earlier"]}) == len(seen["images"]) + len(seen["earlier"])
            right, errs = solve(task, known, list(map(picture, seen["images"])), list(map(picture, seen["earlier"])))
            place, answered = (right + errs) % len(seen["boxes"]), answered + 1
            key = "abcdef"[place] if answered % 2 else str(place + 1)
        tab.choose(seen, place, ms=ms, key=key if answered % 3 and not tab.touch else None)
    return answered


FAST = {"between_trials_ms": 20, "feedback_ms": 40, "trials_between_breaks": 12}


@pytest.mark.parametrize(
    ("task", "screen"),
    [("gt", "desktop"), ("oddball", "phone"), ("dmts", "tablet"), ("comparison", "desktop"), ("colour", "tablet")],
)
def test_a_known_pattern_of_errors_survives_a_reload_and_is_read_back(task, screen, participant, device, tmp_path):
    take = participant(task, "--budget=14", practice=4)
    edit(tmp_path / "study/settings.js", **FAST, delay_ms=20, display_ms=40, between_displays_ms=20)
    tab = device(screen)((tmp_path / "study/index.html").as_uri() + "?participant=sim")
    with tab.page.expect_download(timeout=300_000) as saved:
        # The reload comes in the break, where it costs no trial.
        assert take(tab, reload_at=4 + 12) == 4 + 8 + 14
    saved.value.save_as(tmp_path / "responses" / saved.value.suggested_filename)
    rows = bench.participants(task, tmp_path / "responses")
    wrong = {
        "gt": lambda: rows["concept"].str.contains("square|kite|sym"),
        "oddball": lambda: rows["shape"].str.contains("square|kite|sym"),
        "dmts": lambda: rows["target"] > "s34",
        "comparison": lambda: rows["ratio"] < 1.1,
        "colour": lambda: rows["step"] < 0,
    }[task]()
    assert rows["trial"].nunique() == 14
    assert list(rows["correct"] == 0) == list(wrong)
    assert wrong.any() != (task == "colour")


@pytest.mark.parametrize(
    ("task", "expected"),
    [("dmts", {("picture", False): 2000}), ("comparison", {("picture", True): 600, ("picture", False): 400})],
)
def test_displays_last_their_stated_times_and_responses_are_timed_from_their_frame(
    task, expected, participant, device, tmp_path
):
    take = participant(task, "--budget=8")
    edit(tmp_path / "study/settings.js", **FAST)
    tab = device("desktop", clock="")((tmp_path / "study/index.html").as_uri())
    take(tab, stop_at=2)
    page = tab.page
    changes = page.evaluate("changes")
    lasted = {}
    for (kind, on, began), (_, _, ended) in pairwise(changes):
        lasted.setdefault((kind, on), []).append(ended - began)
    for what, ms in expected.items():
        assert min(lasted[what]) >= ms - 20  # A busy machine can only make them longer.
    onset = max(time for kind, on, time in changes if on and kind != "picture")
    kept = page.evaluate("Record.all()[0].fields.rows[0].rt_ms")
    assert kept == pytest.approx(page.evaluate("inputs.at(-1)") - onset, abs=1.5)


def test_a_labs_texts_and_an_id_stay_text_and_nothing_else_is_recorded(participant, device, tmp_path):
    take = participant("colour", "--budget=4")
    markup, name = "<img src=x onerror=alert(1)> Ça va?", '=1+1,"<b>é</b>"/..'
    edit(tmp_path / "study/texts.js", consent=f'["{markup}"]', question=f'"{markup}"')
    edit(tmp_path / "study/settings.js", **FAST, ask_age="true", groups='["<i>kids</i>", "adults"]')
    tab = device("phone")((tmp_path / "study/index.html").as_uri() + f"?PROLIFIC_PID={quote(name)}&SESSION_ID=private")
    page = tab.page
    assert page.locator(".page:has(button) p").inner_text() == markup
    tab.press("I agree")
    page.get_by_label("Age in years").fill("6,5")
    page.get_by_label("Group").select_option("<i>kids</i>")
    with page.expect_download(timeout=120_000) as saved:
        take(tab)
    assert tab.whose == f"{name} · 6.5 · <i>kids</i>"
    assert f"{name} · 6.5 · <i>kids</i>" in tab.hold_corner().confirm().text
    assert re.fullmatch(r"[\w-]+\.csv", saved.value.suggested_filename)
    text, table = saved.value.path().read_text(encoding="utf-8"), pd.read_csv(saved.value.path())
    assert set(table["participant"]) == {f"'{name}"}
    assert "private" not in text
    first = bench.participants("colour", saved.value.path()).iloc[0]
    assert first["participant"] == name
    assert first["group"] == "<i>kids</i>"
    assert first["age"] == 6.5


def test_in_comparison_each_picture_has_the_number_the_colour_and_the_side_of_its_button(export, device, tmp_path):
    export("comparison", "--quick", "--budget=4")
    tab = device("phone")((tmp_path / "study/index.html").as_uri()).press("I agree").press("Go on")
    assert tab.look()["kind"] == "numbers"
    describe = """(parts) => parts.map((part) => {
      const {left, right, top} = part.getBoundingClientRect(), stage = part.closest('.stage').getBoundingClientRect();
      return [part.textContent, getComputedStyle(part).backgroundColor, left + right < innerWidth, top >= stage.top];
    })"""
    labels, buttons = (tab.page.locator(parts).evaluate_all(describe) for parts in (".picture .number", ".option"))
    assert labels == buttons == [["1", "rgb(0, 104, 163)", True, True], ["2", "rgb(196, 85, 0)", False, True]]


def test_in_comparison_a_fast_answer_is_counted_in_the_report_but_kept(participant, device, tmp_path, capsys):
    take = participant("comparison", "--budget=4")
    tab = device()((tmp_path / "study/index.html").as_uri())
    with tab.page.expect_download() as saved:
        take(tab, ms=40)
    assert list(bench.participants("comparison", saved.value.path())["rt_ms"]) == [40] * 4
    assert "4 of 4 answers came in under 200 ms, and are kept" in capsys.readouterr().err
    assert "do not count" not in tab.hold_corner().confirm().text


HIDE = """() => {
  for (const value of [true, false]) {
    Object.defineProperty(document, 'hidden', {value, configurable: true});
    document.dispatchEvent(new Event('visibilitychange'));
  }
}"""


def test_a_trial_that_was_shown_twice_hidden_or_held_up_is_marked_and_left_out(participant, device, tmp_path, capsys):
    take = participant("dmts", "--budget=8")
    tab = device()((tmp_path / "study/index.html").as_uri())
    # Catch trials and others take turns, so each mishap meets one of the others.
    take(tab, reload_at=2, stop_at=4)
    tab.look()
    tab.page.evaluate(HIDE)
    take(tab, stop_at=2)
    tab.look()
    tab.page.evaluate("window.frameMs = 5000")
    take(tab, stop_at=1)
    tab.page.evaluate("window.frameMs = 100")
    with tab.page.expect_download() as saved:
        take(tab)
    table = pd.read_csv(saved.value.path())
    assert list(table["number"][table["seen_before"] == 1]) == [2]
    assert list(table["number"][table["interrupted"] == 1]) == [4, 6]
    assert len(bench.participants("dmts", saved.value.path())) == 5
    said = capsys.readouterr().err
    assert "1 of 8 trials had been seen before, and are left out" in said
    assert "2 of 8 trials were interrupted, as by a hidden tab, and are left out" in said
    assert "answers that do not count: 3" in tab.hold_corner().confirm().text


def test_a_sample_cannot_be_tapped_away_before_it_can_be_seen(participant, device, tmp_path):
    take = participant("dmts", "--budget=8")
    take(tab := device()((tmp_path / "study/index.html").as_uri()), stop_at=1)
    sample = tab.press("Go on").look()
    tab.skip(5)
    tab.tap(sample["boxes"][0])
    take(tab, stop_at=1, ms=300)
    assert tab.page.evaluate("Record.all()[0].fields.rows[0].sample_ms") == 305


@pytest.mark.parametrize(
    ("file", "values", "cause"),
    [
        ("texts.js", {"agree": '"I "agree""'}, "texts.js cannot be read"),
        ("settings.js", {"feedback_ms": '"1 s"'}, "feedback_ms must be"),
    ],
)
def test_a_slip_in_a_labs_file_is_named_on_the_page(file, values, cause, export, browser, jspsych, tmp_path):
    export("colour", "--budget=4")
    edit(tmp_path / "study" / file, **values)
    page = browser.new_page()
    page.goto((tmp_path / "study/index.html").as_uri())
    assert cause in page.locator(".page").inner_text()
    page.close()
