import shutil

import pytest

from toys import ROOT, command

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A board that today's code builds from some of the published results."""
    folder = tmp_path_factory.mktemp("board")
    for model in ("pixels", "lowlevel", "untrained-resnet50", "resnet18-a1", "resnet18-tv", "resnet50-tv"):
        (found,) = (ROOT / "leaderboard" / "results").glob(f"{model}-*")
        shutil.copytree(found, folder / "results" / found.name)
    assert command("leaderboard", "--no-published", cwd=folder).returncode == 0
    return folder / "leaderboard" / "index.html"


@pytest.fixture
def page(browser, built):
    """That page, opened as a file with the network off."""
    context = browser.new_context(offline=True, viewport={"width": 1200, "height": 800})
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("requestfailed", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request))
    page.goto(built.as_uri())
    yield page
    context.close()
    assert trouble == []


def names(page):
    return page.locator(".scores").first.locator("tbody tr:visible .open").all_inner_texts()


def values(page, column):
    rows = page.locator(".scores").first.locator("tbody tr").all()
    assert len(rows) > 5
    found = [row.locator("td:visible").nth(column).get_attribute("data-value") for row in rows]
    return [float(value) for value in found if value is not None]


def test_sort_filter_and_choose_a_measure(page):
    overall = names(page)
    assert values(page, 0) == sorted(values(page, 0), reverse=True)
    heading = page.get_by_role("button", name="dmts human_match").first
    for descending in (True, False):
        heading.click()
        assert values(page, 3) == sorted(values(page, 3), reverse=descending)
    page.get_by_label("Measure").select_option(label="numerosity: distance_r")
    assert page.locator(".scores").first.locator("thead th:visible").count() == 2
    assert values(page, 0) == sorted(values(page, 0))
    page.get_by_label("Measure").select_option(label="oddball: human_match")
    assert page.locator(".scores").first.locator("thead th:visible").last.inner_text().endswith("on oddball")
    assert page.locator(".rank:visible").first.inner_text().strip() == "1"
    page.get_by_label("Measure").select_option(label="all headlines")
    assert names(page) == overall
    page.get_by_label("Filter").fill("RESNET18")
    assert sorted(names(page)) == ["resnet18.a1_in1k", "resnet18.tv_in1k"]


def test_the_keyboard_alone_filters_and_opens_a_model(page):
    page.keyboard.press("Tab")
    page.keyboard.type("resnet50.tv")
    opener = page.get_by_role("button", name="resnet50.tv_in1k", exact=True)
    for _ in range(12):
        if not opener.evaluate("button => button === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    for shown in ("Errors by shape", "The number line", "How it was run", "224 px", "the baselines get: lowlevel 0.11"):
        assert shown in dialog.inner_text()
    page.keyboard.press("Escape")
    assert dialog.count() == 0
    assert opener.evaluate("button => button === document.activeElement")


def test_a_phone_needs_no_sideways_scrolling_and_every_picture_loads(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator(".open").first.click()
    assert page.get_by_role("dialog").evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    load = (
        "images => Promise.all(images.map(i => { i.loading = 'eager'; return i.decode().then(() => i.naturalWidth) }))"
    )
    assert min(page.locator("img").evaluate_all(load)) > 300
    assert page.get_by_alt_text("A sample trial").count() == 4
