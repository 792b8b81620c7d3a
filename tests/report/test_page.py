"""A freshly built page, in Chromium."""

import json
import shutil

import pandas as pd
import pytest

import bench
from bench.store.results import save_result
from chromium import SCREENS
from toys import PUBLISHED, command

MARKUP = '<img src=x onerror=alert(1)> "&%#=+'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Today's code on the published results, and on one model with an awkward name."""
    folder = tmp_path_factory.mktemp("board")
    for found in bench.load_results(next(PUBLISHED.glob("resnet18-a1-*"))):
        save_result(folder / "results", found.model_copy(update={"model": MARKUP}), {})
    done = command("leaderboard", cwd=folder)
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    return folder / "leaderboard"


@pytest.fixture
def visit(browser, built):
    """Opens the page as a file, with the network off."""
    contexts, trouble = [], []

    def open_page(screen="desktop", address="", folder=built):
        contexts.append(browser.new_context(offline=True, **SCREENS[screen]))
        page = contexts[-1].new_page()
        for event in ("pageerror", "requestfailed", "dialog"):
            page.on(event, trouble.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))
        page.goto((folder / "index.html").as_uri() + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def standing(page):
    rows = (
        "rows => rows.map(row => [row.dataset.name, row.firstElementChild.innerText, row.lastElementChild.innerText])"
    )
    return page.locator("#ranked tbody tr:visible").evaluate_all(rows)


def names(page):
    return [row[0] for row in standing(page)]


@pytest.mark.parametrize("screen", ["desktop", "tablet", "phone"])
def test_the_first_screen_names_and_shows_the_tests_and_says_who_leads(screen, visit):
    page = visit(screen)
    for shown in (page.locator(".lead"), *page.locator(".tests img").all(), page.locator(".tests strong").last):
        box = shown.bounding_box()
        assert 0 < box["height"] < box["y"] + box["height"] <= page.viewport_size["height"]
    assert (page.locator(".tests img").count(), "its lead is" in page.inner_text(".lead")) == (4, True)


def test_ranks_and_ties_follow_the_column_that_is_sorted_by(visit, built):
    page, table = visit(), pd.read_csv(built / "measures.csv", dtype={"ties_with": str})
    overall = standing(page)
    for task, title in (("oddball", "Quadrilateral oddball"), ("dmts", "Delayed match"), ("overall", "Overall")):
        page.locator("#ranked").get_by_role("button", name=title).click()
        own = table[(table["task"] == task) & table["rank"].notna()]
        found = [
            (name, int(rank), ties.split(" ", 1)[-1].replace("\N{EN DASH}", " to "))
            for name, rank, ties in standing(page)
        ]
        assert sorted(found) == sorted(own[["model", "rank", "ties_with"]].itertuples(index=False, name=None))
        assert [rank for _, rank, _ in found] == sorted(own["rank"])
    assert standing(page) == overall
    page.get_by_role("button", name="Overall").click()
    assert standing(page) == overall[::-1]
    page.get_by_label("Sort by").select_option("numerosity.distance_r")
    values = [
        float(text.split()[0])
        for text in page.locator("#ranked tbody .measure").all_inner_texts()
        if "undef" not in text
    ]
    assert (values, standing(page)[0][1:]) == (sorted(values), ["1", "not tested"])
    assert "human-like is negative" in page.inner_text("#status")
    page.get_by_label("Sort by").select_option("gt.concepts_above_chance")
    assert all(text.strip().isdecimal() for text in page.locator("#ranked tbody .measure").all_inner_texts())


def test_the_filter_finds_names_as_people_write_them(visit):
    page = visit()
    for typed, expected in (
        ("ResNet-50", {"resnet50.tv_in1k", "untrained:resnet50"}),
        ("baseline", {"pixels", "lowlevel"}),
    ):
        page.get_by_label("Filter").fill(typed)
        assert expected <= set(names(page))
        assert "resnet18.tv_in1k" not in names(page)


def test_back_undoes_each_step_and_the_address_alone_restores_them_all(visit):
    page = visit()

    def state():
        dialogs = page.locator("dialog[open] h2").all_inner_texts()
        return (
            names(page),
            page.input_value("#filter"),
            dialogs,
            page.locator("dialog[open] #difference tbody tr").count(),
        )

    steps = [
        (lambda: page.get_by_role("button", name="The mental number line").click(), "body"),
        (lambda: page.get_by_label("Filter").press_sequentially("resnet"), "body"),
        (lambda: page.locator('[data-model="resnet50.tv_in1k"]').click(), "#model[open]"),
        (lambda: page.get_by_label("Compare with").select_option("pixels"), "#difference table"),
        (lambda: page.keyboard.press("Escape"), "body:not(:has(dialog[open]))"),
        (lambda: page.locator("[data-figure]").first.click(), "#figure[open] img"),
    ]
    history = [(state(), page.url, "body")]
    for step, ready in steps:
        step()
        page.wait_for_selector(ready)
        history.append((state(), page.url, ready))
    assert len({json.dumps(each[0]) for each in history}) == 6
    for expected, _, ready in reversed(history[:-1]):
        page.go_back()
        page.wait_for_selector(ready)
        page.wait_for_timeout(50)
        assert state() == expected
    for expected, address, ready in history[1:]:
        page = visit(address="#" + address.partition("#")[2])
        page.wait_for_selector(ready)
        assert state() == expected


def test_a_models_view_begins_beside_people_and_its_comparison_is_that_of_the_command(visit):
    page = visit(address="#model=resnet50.tv_in1k&versus=resnet18.tv_in1k")
    page.wait_for_selector("#difference table")
    assert "people: 1.00" in page.locator("#model table").first.inner_text()
    shown = page.locator("#difference tbody tr").all_inner_texts()
    expected = bench.compare("resnet50.tv_in1k", "resnet18.tv_in1k")
    for row, own in zip(shown, [expected[-1], *expected[:-1]], strict=True):
        numbers = own.sentence.partition("a difference of ")[2].partition(" (")[0].replace(", 95% CI", "")
        assert (numbers in row, "reliably" in row) == (True, "reliably" in own.sentence)
    for words in (
        "Error rate by shape",
        "baboons: 0.",
        "Across the layers",
        "the baselines get: compactness 0.14, lowlevel 0.11",
        "224 px",
    ):
        assert words in page.inner_text("#model")


def test_a_series_says_what_it_learnt_from_and_shows_its_weights_hash(visit):
    page = visit(address="#model=resnet50-imagenette@ep22")
    text = page.locator("#model[open]").inner_text()
    weights = bench.load_results(next(PUBLISHED.glob("resnet50-imagenette-ep22-*")))[0].subject.weights
    assert ("Imagenette" in text, f"hash of the weights\n{weights[:16]}" in text) == (True, True)
    assert "plain" not in text.split()


def test_leaving_an_enlarged_figure_keeps_the_place_in_the_section(visit):
    page = visit()
    page.locator('[data-section="oddball"]').click()
    for leave in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.locator('[data-figure$="oddball-2"]').click()
        page.wait_for_selector("#figure[open] img")
        place = page.evaluate("scrollY")
        leave()
        page.wait_for_selector("body:not(:has(dialog[open]))")
        page.wait_for_timeout(100)
        assert (page.evaluate("scrollY"), page.url.partition("#")[2]) == (
            pytest.approx(place, abs=2),
            "section=oddball",
        )


def test_a_link_outlives_a_rerun_and_a_name_stays_text(visit, built, tmp_path):
    page = visit()
    page.get_by_role("link", name=MARKUP).click()
    assert page.locator("#model[open] h2").inner_text() == MARKUP
    for found in bench.load_results(built.parent / "results"):
        retrained = found.subject.model_copy(update={"weights": "other"})
        save_result(tmp_path / "results", found.model_copy(update={"subject": retrained}), {})
    shutil.copytree(built, tmp_path / "leaderboard")
    assert command("leaderboard", "--no-published", cwd=tmp_path).returncode == 0
    again = visit(address="#" + page.url.partition("#")[2], folder=tmp_path / "leaderboard")
    assert again.locator("#model[open] h2").inner_text() == MARKUP
    shutil.copytree(built.parent / "results", tmp_path / "results", dirs_exist_ok=True)
    assert command("leaderboard", "--no-published", cwd=tmp_path).returncode == 0
    both = visit(address="#" + page.url.partition("#")[2], folder=tmp_path / "leaderboard")
    both.locator("#status a", has_text="weights other").click()
    assert both.locator("#model[open] h2").inner_text() == f"{MARKUP} (weights other)"
    assert (
        "There is no model"
        in visit(address="#model=gone&sort=nothing").locator("#status:has-text('gone')").inner_text()
    )


def test_every_link_leads_somewhere(visit, built):
    page = visit()
    links = page.locator("a").evaluate_all(
        "links => links.map(a => [a.getAttribute('href'), a.dataset.section, a.dataset.model])"
    )
    assert [href for href, _, _ in links if not href.startswith("#") and not (built / href).is_file()] == []
    assert {model for _, _, model in links if model} == {link for link, _, _ in page.evaluate("DATA.models")}
    assert all((built / path).is_file() for _, _, path in page.evaluate("DATA.models"))
    for section in {section for _, section, _ in links if section}:
        page.locator(f'[data-section="{section}"]').click()
        page.wait_for_function("(id) => document.activeElement.id === id", arg=f"section={section}")


IN_SIGHT = """() => {
  const focused = document.activeElement, box = focused.getClientRects()[0];
  const x = box.left + Math.min(box.width / 2, 20);
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
  return focused === document.body || focused.contains(document.elementFromPoint(x, y));
}"""
UNMARKED = """() => [...document.querySelectorAll('td, th, img, dd')].filter((each) => {
  const box = each.getBoundingClientRect();
  return each.checkVisibility() && box.right > innerWidth + 1 && !each.closest('.wider + .scroll');
}).length"""


@pytest.mark.parametrize("screen", ["desktop", "tablet", "phone"])
def test_nothing_lies_out_of_sight_without_a_sign_and_the_focus_stays_in_sight(screen, visit):
    page = visit(screen)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    load = "images => Promise.all(images.map(i => {"
    load += "i.loading = 'eager'; return i.decode().then(() => [i.currentSrc, i.width]) }))"
    for source, width in page.locator("figure img").evaluate_all(load):
        assert (source.endswith("-narrow.png"), width > 300) == (screen == "phone", True)
    assert page.locator("#ranked tbody tr").first.locator("td:visible").count() == 7
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate(UNMARKED) == 0
    opener = page.locator('[data-model="resnet50.tv_in1k"]')
    for _ in range(45):
        page.keyboard.press("Tab")
        assert page.evaluate(IN_SIGHT)
    opener.press("Enter")
    page.wait_for_selector("#model[open]")
    assert page.evaluate(UNMARKED) == 0
    for key in ["Tab"] * 7 + ["Shift+Tab"] * 7:
        page.keyboard.press(key)
        assert page.evaluate(IN_SIGHT)
    page.keyboard.press("Escape")
    page.wait_for_selector("body:not(:has(dialog[open]))")
    assert opener.evaluate("link => link === document.activeElement")
