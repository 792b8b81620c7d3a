"""Scripted participants take the tests in Chromium. They go by the pixels on the screen, as a person would."""

import re
import threading
from collections import Counter
from contextlib import nullcontext
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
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
from bench.engine.materials import prepare
from bench.engine.plan import Plan
from bench.engine.registry import registry
from chromium import SCREENS

pytestmark = pytest.mark.usefixtures("jspsych")
LOOK = """() => {
  const scene = document.querySelector('.scene.on:not(.cross)'), form = document.querySelector('.page');
  if (form?.querySelector('button') || form?.innerText.includes('That was all')) return {text: form.innerText};
  if (scene?.querySelector('.chosen, .right') || !scene) return null;
  if (scene.matches('.picture') && !document.querySelector('.question .on')) return null;
  const box = (each) => each.getBoundingClientRect().toJSON();
  return {
    kind: scene.classList[1], earlier: window.shown.splice(0),
    images: [...scene.querySelectorAll('img')].map((image) => image.src), boxes: [...scene.children].map(box),
    html: [...scene.children].map((each) => each.outerHTML),
    scrolls: [document.documentElement, document.body].some(
      (e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1),
  };
}"""
WATCH = """
window.shown = []; window.changes = []; window.inputs = [];
for (const kind of ['keydown', 'pointerdown']) addEventListener(kind, (event) => inputs.push(event.timeStamp), true);
new MutationObserver((records) => {
  for (const {target, oldValue} of records) {
    if (!target.matches('.scene:not(.cross)') || target.matches('.on') === / on/.test(oldValue)) continue;
    changes.push([target.classList[1], target.matches('.on'), document.timeline.currentTime]);
    if (target.matches('.picture.on')) shown.push(target.firstChild.src);
  }
}).observe(document, {subtree: true, attributeFilter: ['class'], attributeOldValue: true});
"""


@cache
def known(task):
    """What each stimulus is, by its pixels."""
    pool = prepare(registry().task(task), Plan(quick=True)).stimuli
    return dict(zip(pool.digests, pool.table.to_dict("records"), strict=True))


def rarest(values):
    return min(range(len(values)), key=lambda place: Counter(values)[values[place]])


def solve(task, options, earlier):
    """The right position, and whether this participant's pattern is to get such a trial wrong."""
    rows = [known(task).get(pixel_digest(image)) for image in (earlier if task == "comparison" else options)]
    if task == "comparison":
        counts = [ndimage.label(np.asarray(image.convert("L")) == 255)[1] for image in earlier]
        return int(np.argmax(counts)), max(counts) / min(counts) < 1.1
    if not all(rows):
        looks = [pixel_digest(image) for image in options]
        return looks.index(pixel_digest(earlier[0])) if earlier else rarest(looks), False
    if task == "dmts":
        shape = known(task)[pixel_digest(earlier[0])]["shape"]
        return [row["shape"] for row in rows].index(shape), int(shape[1:]) > 34
    column, hard = {"gt": ("role", "concept"), "oddball": ("variant", "shape"), "colour": ("hue", "light")}[task]
    return rarest([row[column] for row in rows]), task != "colour" and bool(re.search("square|kite|sym", rows[0][hard]))


def edit(path, **values):
    text = path.read_text(encoding="utf-8")
    for name, value in values.items():
        text = re.sub(
            rf"(?s)\b{name}: (\[.*?\]|[^\n]*?),( //[^\n]*)?\n",
            lambda _, line=f"{name}: {value},\n": line,
            text,
            count=1,
        )
    path.write_text(text, encoding="utf-8")


@pytest.fixture
def visit(browser):
    """Opens a page at one of the screens' sizes, and holds it to its own folder."""
    contexts, trouble = [], []

    def open_page(address, screen="desktop"):
        contexts.append(browser.new_context(**SCREENS[screen]))
        page, home = contexts[-1].new_page(), address.partition("index.html")[0]
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith((home, "data:", "blob:")) or trouble.append(r.url))
        page.add_init_script(WATCH)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def press(page, button):
    """A page ignores presses in its first 300 ms."""
    button.wait_for()
    page.wait_for_timeout(320)
    button.click()


def take(page, task, folder, *, screen="desktop", reload_at=None, stop_at=None):
    """Goes through to the end, and gives the trials that it answered, practice included."""
    size, answered, sample = page.viewport_size, 0, []

    def picture(address):
        return Image.open(folder / "images" / Path(unquote(urlsplit(address).path)).name)

    while answered != stop_at:
        seen = page.wait_for_function(LOOK).json_value()
        if "text" in seen:
            if "That was all" in seen["text"]:
                break
            press(page, page.locator(".buttons button").first)
            continue
        assert not seen["scrolls"]
        for box in seen["boxes"]:
            assert (
                0 <= box["left"] < box["right"] <= size["width"],
                0 <= box["top"] < box["bottom"] <= size["height"],
            ) == (True, True)
            assert min(box["width"], box["height"]) >= (90 if task != "colour" else 60)
        place, key = 0, "Space"
        if seen["kind"] == "picture":
            sample = seen["earlier"]
        else:
            # Only its picture, place and letter tell an option from the others, and no two share a file.
            assert len({re.sub(r'src="[^"]*"|style="[^"]*"|>\w<', "", html) for html in seen["html"]}) == 1
            assert len({*seen["images"], *sample}) == len(seen["images"]) + len(sample)
            right, errs = solve(task, list(map(picture, seen["images"])), list(map(picture, sample or seen["earlier"])))
            place, sample, answered = (right + errs) % len(seen["boxes"]), [], answered + 1
            key = "abcdef"[place] if answered % 2 else str(place + 1)
        box = seen["boxes"][place]
        centre = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        if screen != "desktop":
            page.touchscreen.tap(*centre)
        else:
            page.keyboard.press(key) if answered % 3 else page.mouse.click(*centre)
        page.wait_for_function(
            "(html) => document.querySelector('.scene.on')?.firstChild.outerHTML !== html"
            " || document.querySelector('.chosen, .right')",
            arg=seen["html"][0],
        )
        if answered == reload_at:
            page.reload()
            reload_at = None
    return answered


FAST = {"between_trials_ms": 20, "feedback_ms": 40, "trials_between_breaks": 12}


@pytest.mark.parametrize(
    ("task", "screen"),
    [*((task, screen) for task in ("gt", "oddball", "dmts", "comparison") for screen in SCREENS), ("colour", "tablet")],
)
def test_a_known_pattern_of_errors_survives_a_reload_and_is_read_back(task, screen, export, visit, tmp_path):
    export(task, "--quick", "--budget=14")
    edit(tmp_path / "study/settings.js", **FAST, delay_ms=20, display_ms=40, between_displays_ms=20)
    page = visit((tmp_path / "study/index.html").as_uri() + "?participant=sim", screen)
    with page.expect_download(timeout=300_000) as saved:
        assert take(page, task, tmp_path / "study", screen=screen, reload_at=15) == 4 + 8 + 14
    saved.value.save_as(tmp_path / "responses" / saved.value.suggested_filename)
    rows = bench.participants(task, tmp_path / "responses")
    wrong = {
        "gt": lambda: rows["concept"].str.contains("square|kite|sym"),
        "oddball": lambda: rows["shape"].str.contains("square|kite|sym"),
        "dmts": lambda: rows["target"] > "s34",
        "comparison": lambda: rows["ratio"] < 1.1,
        "colour": lambda: rows["step"] < 0,
    }[task]()
    assert (rows["trial"].nunique(), list(rows["correct"] == 0)) == (14, list(wrong))
    assert wrong.any() != (task == "colour")


@pytest.mark.parametrize(
    ("task", "expected"),
    [("dmts", {("picture", False): 2000}), ("comparison", {("picture", True): 600, ("picture", False): 400})],
)
def test_displays_last_their_stated_times_and_responses_are_timed_from_their_frame(
    task, expected, export, visit, tmp_path
):
    export(task, "--quick", "--budget=8")
    edit(tmp_path / "study/settings.js", **FAST)
    page = visit((tmp_path / "study/index.html").as_uri())
    take(page, task, tmp_path / "study", stop_at=5)
    changes = page.evaluate("changes")
    lasted = {}
    for (kind, on, began), (_, _, ended) in pairwise(changes):
        lasted.setdefault((kind, on), []).append(ended - began)
    for what, ms in expected.items():
        assert min(lasted[what]) >= ms - 20  # A busy machine can only make them longer.
    onset = max(time for kind, on, time in changes if on and kind != "picture")
    kept = page.evaluate("JSON.parse(Object.values(localStorage)[0]).rows[0].rt_ms")
    assert kept == pytest.approx(page.evaluate("inputs.at(-1)") - onset, abs=1.5)


def test_a_labs_texts_and_an_id_stay_text_and_nothing_else_is_recorded(export, visit, tmp_path):
    export("colour", "--budget=4")
    markup, name = "<img src=x onerror=alert(1)> Ça va?", '=1+1,"<b>é</b>"/..'
    edit(tmp_path / "study/texts.js", consent=f'["{markup}"]', question=f'"{markup}"')
    edit(tmp_path / "study/settings.js", **FAST, ask_age="true", groups='["<i>kids</i>", "adults"]')
    page = visit((tmp_path / "study/index.html").as_uri() + f"?PROLIFIC_PID={quote(name)}&SESSION_ID=private", "phone")
    assert page.locator(".page:has(button) p").inner_text() == markup
    press(page, page.get_by_text("I agree"))
    page.get_by_label("Age in years").fill("6,5")
    page.get_by_label("Group").select_option("<i>kids</i>")
    with page.expect_download(timeout=120_000) as saved:
        take(page, "colour", tmp_path / "study", screen="phone")
    assert re.fullmatch(r"[\w-]+\.csv", saved.value.suggested_filename)
    text, table = saved.value.path().read_text(encoding="utf-8"), pd.read_csv(saved.value.path())
    assert (set(table["participant"]), "private" in text) == ({f"'{name}"}, False)
    first = bench.participants("colour", saved.value.path()).iloc[0]
    assert (first["participant"], first["group"], first["age"]) == (name, "<i>kids</i>", 6.5)


def test_the_next_child_on_a_tablet_starts_afresh_and_nothing_is_lost(export, visit, tmp_path, capsys):
    export("colour", "--budget=4")
    edit(tmp_path / "study/settings.js", **FAST)
    address = (tmp_path / "study/index.html").as_uri()
    page = visit(f"{address}?age=6&share=3", "tablet")
    take(page, "colour", tmp_path / "study", screen="tablet", stop_at=7)
    page.reload()
    with page.expect_navigation():
        press(page, page.get_by_text("someone else"))
    press(page, page.get_by_text("I agree"))
    page.get_by_label("Age in years").fill("4")
    assert page.url.endswith("share=4")
    assert take(page, "colour", tmp_path / "study", screen="tablet") == 4 + 8 + 4
    page.evaluate("""() => {
      const [key, kept] = Object.entries(localStorage).find(([key]) => key.endsWith('device'));
      localStorage[key + '2'] = kept.replace(STUDY.stimuli, 'sother').replace('"attempt":"t', '"attempt":"u');
    }""")
    page.goto(f"{address}?collect")
    page.get_by_text("Save 1 of another export").wait_for()
    with page.expect_download() as saved:
        press(page, page.get_by_text("Save them"))
    saved.value.save_as(tmp_path / "all.csv")
    assert list(bench.participants("colour", tmp_path / "all.csv")["age"]) == [4] * 4
    assert "unfinished or cut off, with 3 of 12" in capsys.readouterr().err


@pytest.mark.parametrize("works", [True, False])
def test_under_jatos_the_answers_go_to_the_server_or_else_to_a_file(works, export, visit, tmp_path):
    export("colour", "--budget=4")
    edit(tmp_path / "study/settings.js", **FAST)
    (tmp_path / "study/jatos.js").write_text(
        "window.jatos = {onLoad: (ready) => setTimeout(ready), studyResultId: 7,"
        "urlQueryParameters: {PROLIFIC_PID: 'abc'},"
        f"submitResultData: async (data) => {{ if ({int(not works)}) throw 'down'; window.sent = data; }},"
        "endStudyAjax: () => { window.ended = true; }};"
    )
    handler = partial(type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None}), directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = visit(f"http://127.0.0.1:{server.server_port}/study/index.html")
        with nullcontext() if works else page.expect_download(timeout=120_000) as saved:
            take(page, "colour", tmp_path / "study")
        server.shutdown()
    assert (page.evaluate("window.ended"), "as a file" in page.inner_text(".page")) == (works or None, not works)
    (tmp_path / "results.txt").write_bytes(page.evaluate("sent").encode() if works else saved.value.path().read_bytes())
    assert set(bench.participants("colour", tmp_path / "results.txt")["participant"]) == {"abc"}


@pytest.mark.parametrize(
    ("file", "values", "cause"),
    [
        ("texts.js", {"agree": '"I "agree""'}, "texts.js cannot be read"),
        ("settings.js", {"feedback_ms": '"1 s"'}, "feedback_ms must be"),
    ],
)
def test_a_slip_in_a_labs_file_is_named_on_the_page(file, values, cause, export, browser, tmp_path):
    export("colour", "--budget=4")
    edit(tmp_path / "study" / file, **values)
    page = browser.new_page()
    page.goto((tmp_path / "study/index.html").as_uri())
    assert cause in page.locator(".page").inner_text()
    page.close()
