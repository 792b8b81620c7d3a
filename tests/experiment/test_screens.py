"""What the page looks like on small screens, in Arabic, and while its pictures are on their way."""

import runpy
import shutil
import threading
from functools import partial

import pytest
from PIL import Image

from tablet import QuietHandler, edit, serving
from toys import ROOT


@pytest.fixture
def folder_of(export, tmp_path):
    """Exports a lab's folder with so many options in each trial, and gives the page's address."""

    def write(paradigm, options):
        (folder := tmp_path / "lab").mkdir()
        names = [f"{place}.png" for place in range(options)]
        for place, name in enumerate(names):
            Image.new("L", (224, 224), 20 * place).save(folder / name)
        header = [f"option_{place + 1}" for place in range(options)]
        (folder / "trials.csv").write_text(f"{','.join(header)},answer\n{','.join(names)},1\n")
        (folder / "task.toml").write_text(f'paradigm = "{paradigm}"')
        export(folder)
        return (tmp_path / "study/index.html").as_uri()

    return write


def first_trial(tab):
    return tab.press("I agree").press("Go on").look()["boxes"]


def is_on_screen(box, tab):
    size = tab.page.viewport_size
    return 0 <= box["left"] < box["right"] <= size["width"] and 0 <= box["top"] < box["bottom"] <= size["height"]


@pytest.mark.parametrize("options", [5, 9])
def test_every_numbered_button_fits_a_phone_and_a_finger(options, folder_of, device):
    boxes = first_trial(tab := device("phone")(folder_of("which_has_more", options)))
    assert [is_on_screen(box, tab) for box in boxes] == [True] * options
    assert min(box["width"] for box in boxes) >= 56


def test_pictures_fill_an_upright_phone_and_stand_as_a_chat_models_once_it_is_turned(folder_of, device):
    options = 6
    boxes = first_trial(tab := device("phone")(folder_of("odd_one_out", options)))
    assert [is_on_screen(box, tab) for box in boxes] == [True] * options
    assert max(box["bottom"] for box in boxes) - min(box["top"] for box in boxes) > 0.75 * 640
    tab.page.set_viewport_size({"width": 640, "height": 360})
    tab.page.wait_for_function(
        "new Set([...document.querySelectorAll('.option')].map((option) => option.offsetLeft)).size === 3", polling=20
    )
    assert [is_on_screen(box, tab) for box in tab.look()["boxes"]] == [True] * options


def test_in_arabic_the_pages_run_from_the_right_and_the_options_keep_their_places(home, device, tmp_path):
    open_tab = device("phone")
    in_english = first_trial(open_tab(home))
    edit(tmp_path / "study/texts.js", language='"ar-EG"')
    tab = device("phone")(home)
    tab.page.set_viewport_size({"width": 640, "height": 360})
    agree, decline = tab.look()["boxes"]
    assert agree["left"] > decline["left"]
    tab.page.set_viewport_size({"width": 360, "height": 640})
    assert first_trial(tab) == in_english
    assert "for the researcher" in tab.hold_corner().text


def test_a_labs_question_stands_over_its_own_pictures_and_a_plain_one_over_the_easy_trials(export, device, tmp_path):
    folder = shutil.copytree(ROOT / "examples/line-study", tmp_path / "lines")
    runpy.run_path(str(folder / "draw.py"), run_name="__main__")
    export(folder, "--budget=8")
    tab, asked = device()((tmp_path / "study/index.html").as_uri()).press("I agree").press("Go on"), []
    while len(asked) < 3:
        if (screen := tab.look())["kind"] == "page":
            assert "same tilt" in screen["text"]
            tab.press("Go on")
        else:
            asked.append(tab.page.inner_text(".question .on"))
            tab.choose(screen, 0)
    practice, catch, main = asked
    assert practice == catch == "Which picture does not belong with the others?"
    assert main == "Three of these lines have the same tilt. Which one does not?"


@pytest.mark.parametrize("stalls", [True, False], ids=["stalls", "fails"])
def test_a_picture_that_does_not_come_is_asked_for_again(stalls, answers, device, tmp_path):
    unlucky, requests, over = next(iter(answers.trials))[0], [], threading.Event()

    class Flaky(QuietHandler):
        def do_GET(self):
            requests.extend([self.path] * (".png" in self.path))
            if self.path.endswith(f"{unlucky}.png"):
                return over.wait() if stalls else self.send_error(503)
            return super().do_GET()

    with serving(partial(Flaky, directory=tmp_path)) as host:
        tab = device()(f"{host}/study/index.html").press("I agree")
        others = len({name for options in answers.trials for name in options}) - 1
        tab.page.wait_for_function(f"loadedPictures.size === {others}", polling=20)
        tab.skip(10_000 if stalls else 0)
        assert "We keep trying" in tab.text
        tab.skip(3000)
        tab.page.get_by_text("You will see").wait_for()
        answers.give(tab, 1)
        over.set()
    assert len(requests) == others + 2
