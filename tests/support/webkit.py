"""WebKit, which is Safari's engine, through Selenium and under the real clock."""

import os
import shutil
import signal
import time
from contextlib import suppress

import pytest

from tablet import CHOOSE, LOOK, PRESS, WATCH, Tab

SAVED = """
window.saved = [];
HTMLAnchorElement.prototype.click = function () { saved.push(this); };
"""
"""Its driver cannot receive a download, so this keeps the links by which the page asks for them."""


def launched(folder):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        pytest.skip("needs Debian's webkit2gtk-driver and xvfb")
    (program := folder / "driver").write_text('#!/bin/sh\nexec xvfb-run --auto-servernum WebKitWebDriver "$@"\n')
    program.chmod(0o755)
    env = os.environ | {"HOME": str(folder), "TMPDIR": str(folder), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    service = webdriver.WebKitGTKService(str(program), env=env, popen_kw={"start_new_session": True})
    try:
        with webdriver.WebKitGTK(options=webdriver.WebKitGTKOptions(), service=service) as driver:
            yield driver
    finally:
        # Selenium ends only xvfb-run, and not the display and the driver that it started.
        with suppress(ProcessLookupError):
            os.killpg(service.process.pid, signal.SIGTERM)


def watch(page):
    """Put the tests' own script into the page, since the driver cannot run one before the page's."""
    page.write_text(page.read_text().replace("</title>", f"</title><script>{WATCH}{SAVED}</script>"))


class WebKitTab(Tab):
    def __init__(self, driver):
        self.driver = driver

    def call(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def open(self, address):
        self.driver.get(address)
        return self

    def reload(self):
        self.driver.refresh()
        return self

    def look(self):
        from selenium.common import WebDriverException

        # A script that runs while the page is loaded again is lost.
        for _ in range(3):
            with suppress(WebDriverException):
                if screen := self.call(LOOK):
                    return screen
            time.sleep(0.5)
        return self.call(LOOK)

    def tap(self, box, seconds=0):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.driver, duration=0)
        pointer = actions.pointer_action.move_to_location(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        pointer.pointer_down().pause(seconds).pointer_up()
        actions.perform()

    def press(self, label, *, stays=False, row=None):
        assert label in (screen := self.look())["buttons"], screen["text"]
        self.tap(self.call(PRESS, [label, stays, row]))
        return self

    def save(self, label, folder, row=None):
        self.call("() => { saved = []; }")
        self.press(label, stays=True, row=row)
        name, text = self.call("""async () => {
          while (!saved.length) await pause(10);
          return [saved[0].download, await (await fetch(saved[0].href)).text()];
        }""")
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    def choose(self, screen, place, *, ms=500):
        self.call(CHOOSE, ms)
        self.tap(screen["boxes"][place])

    def hold_corner(self):
        self.look()
        self.tap({"x": 30, "y": 12, "width": 0, "height": 0}, seconds=3.3)
        self.call("async () => { while (!document.querySelector('input')) await pause(10); }")
        return self

    def fill(self, text):
        self.look()
        self.driver.find_element("css selector", "input").send_keys(text)
        return self
