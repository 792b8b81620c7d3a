"""A small board's page, in Chromium."""

import re
import shutil

import pandas as pd
import pytest

import boards
from bench.report.board import views
from bench.report.comparison import compare_models
from bench.store.collection import Collection
from boards import MARKUP
from chromium import SCREENS
from fakes import result

SIZES = SCREENS | {"small": SCREENS["phone"] | {"viewport": {"width": 320, "height": 640}}}
VIT, RESNET, RECIPE = "zoo.vit_small", "resnet50.old", "untrained#seed=all"
CLOSED = "body:not(:has(dialog[open]))"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return boards.write(tmp_path_factory.mktemp("board"), boards.everything())


@pytest.fixture(scope="module")
def tabs(browser):
    """One tab for each size, with the network off, since opening a tab costs more than most tests."""
    return {name: browser.new_context(offline=True, **size).new_page() for name, size in SIZES.items()}


@pytest.fixture
def visit(tabs, built):
    """Opens the page afresh, as a file."""
    trouble = []

    def note(event):
        trouble.append(event)

    def note_network(request):
        if not request.url.startswith(("file:", "data:")):
            note(request)

    def open_page(screen="desktop", address="", folder=built):
        tabs[screen].goto("about:blank")
        tabs[screen].goto((folder / "index.html").as_uri() + address)
        return tabs[screen]

    listeners = {"pageerror": note, "dialog": note, "request": note_network}
    for tab in tabs.values():
        tab.set_default_timeout(10_000)
        for event, listener in listeners.items():
            tab.on(event, listener)
    yield open_page
    for tab in tabs.values():
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    assert trouble == []


def standing(page, table="#ranked"):
    cells = "row => [row.querySelector('a').dataset.model, row.cells[0].innerText, row.lastElementChild.innerText]"
    return page.locator(f"{table} tbody tr:visible").evaluate_all(f"rows => rows.map({cells})")


def names(page, table="#ranked"):
    return [row[0] for row in standing(page, table)]


def is_in_view(page, part):
    box = part.bounding_box()
    return 0 <= box["y"] < box["y"] + box["height"] <= page.viewport_size["height"]


def load_pictures(page):
    load = "image => { image.loading = 'eager'; return image.decode().then(() => [image.currentSrc, image.width]) }"
    return page.locator("main picture img").evaluate_all(f"images => Promise.all(images.map({load}))")


@pytest.mark.parametrize("screen", SIZES)
def test_the_first_screen_names_and_shows_the_tests_and_says_who_leads(screen, visit):
    page = visit(screen)
    assert page.locator(".tests img").count() == 5
    for part in (page.locator(".lead:visible"), *page.locator(".tests img, .tests strong").all()):
        assert is_in_view(page, part)
    assert page.inner_text(".lead:visible").startswith("Alpha ViT-S/16 leads overall, with 0.60, but its lead is not")


@pytest.mark.parametrize(("layer", "table"), [("default", "#ranked"), ("best", "#best")])
def test_ranks_and_ties_are_those_of_the_csv_in_the_column_that_is_sorted_by(layer, table, visit, built):
    page, stored = visit(address=f"#layer={layer}"), pd.read_csv(built / "measures.csv", dtype={"ties_with": str})
    for task, title in (("five", "test five"), ("overall", "Overall")):
        page.locator(table).get_by_role("button", name=title).click()
        expected = stored[(stored["task"] == task) & (stored["layer"] == layer) & stored["rank"].notna()]
        ranked = [
            (name, int(rank), ties.split(" ", 1)[-1].replace("\N{EN DASH}", " to "))
            for name, rank, ties in standing(page, table)
            if rank.isdecimal()
        ]
        assert ranked == list(expected.sort_values("rank")[["model", "rank", "ties_with"]].itertuples(False, None))


def test_a_measure_that_is_no_headline_gets_a_column_and_no_ties(visit):
    page = visit(address="#sort=one.slope")
    values = [float(text.split()[0]) for text in page.locator("#ranked tbody .measure").all_inner_texts()]
    assert values == sorted(values)
    assert standing(page)[0][1:] == ["1", "not tested"]
    assert "owls" in page.inner_text("#ranked tfoot")
    assert "human-like is negative" in page.inner_text("#status")
    assert page.locator('#status [data-section=":groups"]').count() == 1


def test_the_switch_changes_the_lead_and_the_table_and_is_in_the_address(visit):
    page = visit()
    page.locator("#layer").select_option("best")
    assert page.url.endswith("#layer=best")
    assert page.inner_text(".lead:visible").startswith("At each test's best layer, Beta ResNet-50 leads overall")
    assert not page.is_visible("#ranked")
    assert names(page, "#best")[:3] == [RESNET, VIT, RECIPE]
    assert "layer1" in page.inner_text("#best tbody tr")
    assert "No inner layers are stored" in page.inner_text('#best tr:has([data-model="plain"])')


def test_a_recipe_shows_its_runs_and_a_link_to_one_of_them_leads_to_it(visit):
    page = visit(address="#model=untrained%23seed%3D2")
    assert page.locator(f'#ranked tr:has([data-model="{RECIPE}"]) .bar').first.locator("b").count() == 3
    assert page.inner_text("#model[open] h2") == RECIPE
    assert page.inner_text("#model .lead").startswith("untrained#seed=2 is one run")
    assert page.locator('[data-menu="Runs"] + div tbody th').all_inner_texts() == [f"untrained#seed={n}" for n in "123"]


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_table_of_groups_is_open_and_sorts_by_each_group(screen, visit):
    page = visit(screen)
    assert names(page, "#groups-1")[0] == VIT
    page.locator('[data-table="groups-1"] select').select_option(label="preschoolers")
    assert names(page, "#groups-1")[0] == RECIPE
    assert names(page)[0] == VIT
    assert page.locator(".leads dd").last.inner_text().startswith(f"{RECIPE}, a baseline, leads, with 0.80")
    assert "1,232" in page.inner_text("#groups-1 tfoot")


def test_styles_have_one_section_and_no_table_of_ranks(visit):
    text = visit().locator("main").text_content()
    assert "Alpha ViT-S/16 was above transformers:lab/convnext, and is now reliably below" in text
    assert "Other protocols" not in text


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ResNet-50", [RESNET]),
        ("baseline", ["plain", RECIPE]),
        ("transformer", [VIT]),
        ("CNN", [RESNET, "transformers:lab/convnext"]),
        ("transformers:lab", ["transformers:lab/convnext"]),
    ],
)
def test_the_filter_finds_what_a_reader_means(typed, expected, visit):
    page = visit()
    page.get_by_label("Filter").fill(typed)
    assert names(page) == expected


@pytest.mark.parametrize(
    ("objective", "expected"), [("supervised", [RESNET]), ("self-supervised", [VIT]), ("baseline", ["plain", RECIPE])]
)
def test_an_objective_can_be_chosen_or_typed_and_finds_no_other(objective, expected, visit):
    page = visit()
    page.get_by_label("Objective").select_option(objective)
    assert names(page) == expected
    assert names(visit(address=f"#objective={objective}")) == expected
    assert names(visit(address=f"#filter={objective}")) == expected


@pytest.mark.parametrize(("typed", "expected"), [("ResNets", [RESNET]), ("baselines", ["plain", RECIPE])])
def test_the_filter_takes_a_plural(typed, expected, visit):
    assert names(visit(address=f"#filter={typed}")) == expected


def test_the_best_layers_are_explained_beside_their_switch_and_say_when_they_drop_a_sort(visit):
    page = visit(address="#sort=one.slope&layer=best")
    assert "The best layer" in page.inner_text(".controls:has(#layer)")
    assert "not sorted by slope" in page.inner_text("#status")
    assert "not sorted" not in visit(address="#layer=best").inner_text("#status")


def test_the_focus_follows_a_jump_in_a_models_view(visit):
    page = visit(address=f"#model={VIT}")
    page.locator("#model nav").get_by_role("button", name="How it was run").click()
    assert page.evaluate("document.activeElement.textContent") == "How it was run"


def test_a_view_that_is_slow_to_load_says_so_and_shows_nothing_of_the_last_model(visit):
    page = visit(address=f"#model={VIT}")
    page.wait_for_selector("#model table")
    page.evaluate(f"void (MODELS.get('{RESNET}').loading = new Promise(() => {{}}), go({{model: '{RESNET}'}}))")
    assert page.inner_text("#model h2") == "Beta ResNet-50"
    assert page.inner_text("#model > div") == "Loading Beta ResNet-50…"


def test_each_sample_has_a_caption_of_its_own_and_the_groups_table_names_its_measure(visit):
    page = visit()
    assert len(set(page.locator("img.trial").evaluate_all("all => all.map(image => image.alt)"))) == 5
    assert "Geometric test two" in page.locator("figure:has(img.trial) figcaption").nth(1).inner_text()
    assert "The CSV has it as r_by_group" in page.inner_text("main")


def test_the_page_explains_every_column_of_its_csv(visit, built):
    explained = visit().locator('[id="section=:csv"] ~ dl').first.locator("dt").all_inner_texts()
    assert set(", ".join(explained).split(", ")) == set(pd.read_csv(built / "measures.csv"))


def test_the_filter_leads_to_a_match_that_is_listed_apart(visit):
    page = visit(address="#filter=talker")
    assert page.inner_text("#status") == "No ranked model matches. Listed apart: chat:SmallTalker."
    assert not page.is_visible("#ranked")
    page.click("#status a")
    assert page.inner_text("#model[open] h2") == "chat:SmallTalker"


def test_back_undoes_each_step_and_the_address_alone_restores_them_all(visit):
    page = visit()

    def state():
        dialogs = page.locator("dialog[open] h2").all_inner_texts()
        return names(page, "[data-layer]"), dialogs, page.locator("dialog[open] #difference tbody tr").count()

    steps = [
        (lambda: page.get_by_role("button", name="test five").click(), "body"),
        (lambda: page.get_by_label("Filter").press_sequentially("super"), "body"),
        (lambda: page.locator("#layer").select_option("best"), "#best"),
        (lambda: page.locator(f'#best [data-model="{RESNET}"]').click(), "#model[open]"),
        (lambda: page.get_by_label("Compare with").select_option("plain"), "#difference table"),
        (lambda: page.keyboard.press("Escape"), CLOSED),
        (lambda: page.locator("[data-figure]").first.click(), "#figure[open] img"),
    ]
    history = [(state(), page.url, "body")]
    for step, ready in steps:
        step()
        page.wait_for_selector(ready)
        history.append((state(), page.url, ready))
    assert len({address for _, address, _ in history}) == 7
    for expected, address, ready in reversed(history[:-1]):
        page.go_back()
        page.wait_for_selector(ready)
        assert page.url == address
        assert state() == expected
    for expected, address, ready in history[-3:]:
        visit(address="#" + address.partition("#")[2]).wait_for_selector(ready)
        assert state() == expected


def test_arrow_keys_in_a_list_are_one_step_of_the_history(visit):
    page = visit()
    page.locator('[data-table="ranked"] select').focus()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    assert page.url.endswith("#sort=three")
    page.go_back()
    assert "sort" not in page.url.partition("#")[2]


def test_a_phone_can_reverse_a_sort(visit):
    page = visit("phone")
    before = names(page)
    page.locator('[data-table="ranked"] button').tap()
    assert names(page) == before[::-1]


def test_the_header_stays_in_view(visit):
    page = visit()
    page.locator("#ranked tfoot").evaluate("part => scrollTo(0, part.getBoundingClientRect().top - 200)")
    assert page.locator("#ranked thead").bounding_box()["y"] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("other", [RESNET, RECIPE])
def test_a_comparison_is_that_of_the_command(other, visit):
    page = visit(address=f"#model={VIT}&versus={other.replace('#', '%23').replace('=', '%3D')}")
    page.wait_for_selector("#difference table")
    collection, expected = Collection(boards.everything()), []
    for best in (False, True):
        *by_task, overall = compare_models(collection, (VIT, other), suite=boards.SUITE.tasks, tasks=None, best=best)
        expected += [overall, *by_task]
    for row, comparison in zip(page.locator("#difference tbody tr").all_inner_texts(), expected, strict=True):
        value, interval, verdict = re.search(r"of (\S+), 95% CI (\[.*?\])(.*?)\. ", comparison.sentence).groups()
        assert f"{value} {interval}" in row
        assert ("reliably" in row) == ("reliably" in verdict)


def test_a_large_board_leaves_a_pair_far_down_to_the_command(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "MOST_PAIRED", 1)
    folder = boards.write(
        tmp_path, [result(name, "one", value) for name, value in {"a": 0.9, "b": 0.5, "c": 0.1}.items()], ()
    )
    assert "bench compare 'b' 'c'" in visit(address="#model=b&versus=c", folder=folder).inner_text("#difference p")
    table = visit(address="#model=a&versus=c", folder=folder).inner_text("#difference table").split()
    assert table[1:3] == ["c", "a"]
    assert "-0.80 [-0.80, -0.80] a is reliably higher" in " ".join(table)


def test_a_view_has_a_menu_its_curves_and_the_others_in_the_order_of_their_titles(visit):
    page = visit(address=f"#model={RESNET}")
    assert "people: 1.00" in page.inner_text("#model[open] table")
    titles = page.locator("#versus option").all_inner_texts()[1:]
    assert titles == sorted(titles, key=str.lower)
    page.locator("#model nav").get_by_role("button", name="Across the layers").click()
    assert is_in_view(page, page.locator("#model svg").first)
    assert len(page.get_attribute("#model polyline:not([class])", "points").split()) == 3
    assert f"The grey line is {RECIPE}" in page.inner_text("#model")
    page.locator("#model nav").get_by_role("link", name="Cite").click()
    page.wait_for_selector(CLOSED)
    assert is_in_view(page, page.get_by_role("heading", name="How to cite"))
    series = visit(address="#model=run@ep5").inner_text("#model[open]")
    assert "Each test's score against the epoch" in series
    assert "hash of the weights\nweights of run@e" in series


def test_a_view_that_failed_to_load_says_so_and_is_tried_again(visit, built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "board", ignore=shutil.ignore_patterns("models"))
    page = visit(address=f"#model={VIT}", folder=folder)
    assert "could not be loaded" in page.inner_text("#model[open] [role=alert]")
    assert "There is no model" not in page.inner_text("#status")
    shutil.copytree(built / "models", folder / "models")
    page.get_by_role("button", name="Try again").click()
    page.wait_for_selector("#model table")


@pytest.mark.parametrize("screen", SIZES)
def test_a_link_to_a_section_or_a_comparison_lands_in_view_on_a_first_visit(screen, visit):
    for section in (":training", "four", ":cite"):
        page = visit(screen, f"#section={section}")
        load_pictures(page)
        assert is_in_view(page, page.locator(f'[id="section={section}"]')), section
    page = visit(screen, f"#model={VIT}&versus=plain")
    assert is_in_view(page, page.locator("#difference tbody tr").first)


def test_leaving_an_enlarged_figure_keeps_the_place_in_the_section(visit):
    page = visit(address="#section=two")
    for leave in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.locator('[data-figure$="three-1"]').click()
        page.wait_for_selector("#figure[open] img")
        place = page.evaluate("scrollY")
        leave()
        page.wait_for_selector(CLOSED)
        page.wait_for_timeout(100)
        assert page.evaluate("scrollY") == pytest.approx(place, abs=2)
        assert page.url.endswith("#section=two")


def test_a_link_outlives_a_rerun_and_a_name_stays_text(visit, tmp_path):
    page = visit()
    page.locator("#ranked").get_by_role("link", name=MARKUP).click()
    assert page.inner_text("#model[open] h2") == MARKUP
    assert MARKUP in page.inner_text("#model > div")
    assert page.locator("#model img").count() == 0
    address, retrained = "#" + page.url.partition("#")[2], result(MARKUP, "one", 0.1, weights="other")
    visit(address=address, folder=boards.write(tmp_path, [retrained], ()))
    assert page.inner_text("#model[open] h2") == MARKUP
    visit(address=address, folder=boards.write(tmp_path, [retrained, result(MARKUP, "one", 0.2)], ()))
    page.locator("#status a", has_text="weights other").click()
    assert page.inner_text("#model[open] h2") == f"{MARKUP} (weights other)"
    assert "There is no model" in visit(address="#model=gone&sort=nothing").inner_text("#status")


def test_every_link_leads_somewhere(visit, built):
    page = visit()
    links = page.locator("a").evaluate_all("all => all.map(a => ({href: a.getAttribute('href'), ...a.dataset}))")
    models = page.evaluate("DATA.models")
    files = [link["href"] for link in links if not link["href"].startswith("#")] + [model["path"] for model in models]
    assert [file for file in files if not (built / file).is_file()] == []
    assert {link["model"] for link in links if "model" in link} == {model["link"] for model in models}
    headings = page.locator("h2[id^=section]").evaluate_all("all => all.map(heading => heading.id)")
    assert {f"section={link['section']}" for link in links if "section" in link} == set(headings)


IN_SIGHT = """() => {
  const focused = document.activeElement, box = focused.getClientRects()[0];
  const x = box.left + Math.min(box.width / 2, 20);
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
  return focused === document.body || focused.contains(document.elementFromPoint(x, y));
}"""
UNMARKED = """width => [...document.querySelectorAll('td, th, img, dd, select, svg')].filter((part) => {
  return part.checkVisibility() && part.getBoundingClientRect().right > width + 1 && !part.closest('.wider + .scroll');
}).length"""


@pytest.mark.parametrize("screen", SIZES)
def test_nothing_lies_out_of_sight_without_a_sign(screen, visit):
    width = SIZES[screen]["viewport"]["width"]
    for address, ready in (("#layer=best", "#best"), (f"#sort=one.slope&model={VIT}&versus=plain", "#difference td")):
        page = visit(screen, address)
        page.wait_for_selector(ready)
        page.locator("details").evaluate_all("all => all.forEach(part => part.open = true)")
        for source, picture_width in load_pictures(page):
            assert source.endswith("-narrow.png") == (width < 640)
            assert picture_width > 280
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(UNMARKED, width) == 0


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_focus_stays_in_sight_and_returns_from_a_view(screen, visit):
    page = visit(screen)
    page.locator("#groups-1 tbody a").last.focus()
    for _ in range(24):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(IN_SIGHT)
    opener = page.locator(f'#ranked [data-model="{RESNET}"]')
    opener.press("Enter")
    page.wait_for_selector("#model[open]")
    page.locator("#model summary").last.focus()
    for _ in range(5):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(IN_SIGHT)
    page.keyboard.press("Escape")
    page.wait_for_selector(CLOSED)
    assert opener.evaluate("link => link === document.activeElement")
