"""A browser tab with the experiment in it, under a clock that moves only when the test says so."""

import re
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath

RELEASED = Path(__file__).parents[1] / "released" / "participants"
"""The page of release 0.2.0 wrote these, and its successor those in `with-session-list`. Each texts.js was edited."""
CLOCK = """{
  let time = 0, timers = new Map(), ids = 1e6;
  const frames = [], channel = new MessageChannel(), [set, clear] = [setTimeout, clearTimeout];
  performance.now = () => time;
  Object.defineProperty(Event.prototype, 'timeStamp', {get: () => time});
  channel.port1.onmessage = () => frames.shift()(time += window.frameMs ?? 100);
  window.requestAnimationFrame = (action) => { frames.push(action); channel.port2.postMessage(0); };
  window.setTimeout = (action, ms) => ms >= 1000 ? (timers.set(++ids, {action, ms}), ids) : set(action, ms);
  window.clearTimeout = (id) => timers.delete(id) || clear(id);
  window.skip = (ms) => {
    time += ms;
    for (const [id, timer] of [...timers]) if ((timer.ms -= ms) <= 0 && timers.delete(id)) timer.action();
  };
}"""
WATCH = """
window.flashed = []; window.changes = []; window.inputs = []; window.skip ??= (ms) => pause(ms);
window.pause = (ms) => new Promise((done) => setTimeout(done, ms));
addEventListener('pageshow', (event) => { window.fromCache = event.persisted; });
for (const kind of ['keydown', 'pointerdown']) addEventListener(kind, (event) => inputs.push(event.timeStamp), true);
new MutationObserver((records) => {
  for (const {target, oldValue} of records) {
    if (!target.matches('.scene:not(.cross)') || target.matches('.on') === / on/.test(oldValue)) continue;
    changes.push([target.classList[1], target.matches('.on'), document.timeline.currentTime]);
    if (target.matches('.picture.on')) flashed.push(target);
  }
}).observe(document, {subtree: true, attributeFilter: ['class'], attributeOldValue: true});
"""
LOOK = """async () => {
  const box = (part) => part.getBoundingClientRect().toJSON();
  const sources = (scene) => [...scene.querySelectorAll('img')].map((image) => image.src);
  for (let tries = 0; tries < 2000; tries++, await pause(10)) {
    const screen = document.querySelector('.page, .scene.on:not(.cross)');
    if (!screen || screen.used || window.left || screen.textContent === 'Loading the pictures') continue;
    if (screen.matches('.picture') && !document.querySelector('.question .on')) continue;
    const isPage = screen.matches('.page'), parts = [...isPage ? screen.querySelectorAll('button') : screen.children];
    window.screenInView = screen;
    return {
      kind: isPage ? 'page' : screen.classList[1], id: screen.id ||= `${Math.random()}`, text: screen.innerText,
      buttons: isPage ? parts.map((part) => part.textContent) : [], boxes: parts.map(box),
      html: parts.map((part) => part.outerHTML), images: sources(screen), earlier: flashed.flatMap(sources),
      scrolls: [document.documentElement, document.body].some(
        (e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1),
    };
  }
  throw new Error(`Nothing new came on the screen: ${document.body.innerText}`);
}"""
PRESS = """async ([label, stays, row]) => {
  await skip(350);
  const within = row ? [...document.querySelectorAll('li')].find((li) => li.innerText.includes(row)) : screenInView;
  const button = [...within.querySelectorAll('button')].find((button) => button.textContent === label);
  screenInView.used = !stays;
  button.scrollIntoView({block: 'nearest'});
  return button.getBoundingClientRect().toJSON();
}"""

CHOOSE = """(ms) => {
  screenInView.used = true;
  if (!screenInView.matches('.picture')) flashed = [];
  return skip(ms);
}"""


class Tab:
    """What a participant or a researcher can do with the page."""

    def __init__(self, page, touch):
        self.page, self.touch = page, touch

    def open(self, address):
        self.page.goto(address)
        return self

    def reload(self):
        self.page.reload()
        return self

    def back(self):
        """Playwright's own way waits for a load, and a page from the back/forward cache has none."""
        self.page.evaluate("window.left = true; onpageshow = () => { window.left = false; }; history.back()")
        return self

    def look(self):
        """Wait for a page or a trial that has not been answered yet, and describe it."""
        from playwright.sync_api import Error

        while True:
            try:
                return self.page.evaluate(LOOK)
            except Error as error:
                if not re.search("context was destroyed|navigat|Cannot find context", error.message):
                    raise

    @property
    def text(self):
        return self.look()["text"]

    @property
    def whose(self):
        return self.page.inner_text(".whose")

    def skip(self, ms):
        self.page.evaluate("(ms) => skip(ms)", ms)

    def tap(self, box):
        centre = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(*centre)

    def press(self, label, *, stays=False, row=None):
        """Press a button, in the list's `row` that has this text. With `stays`, no new page need follow."""
        assert label in (screen := self.look())["buttons"], screen["text"]
        self.tap(self.page.evaluate(PRESS, [label, stays, row]))
        return self

    def save(self, label, folder, row=None):
        with self.page.expect_download() as saved:
            self.press(label, stays=True, row=row)
        saved.value.save_as(path := folder / saved.value.suggested_filename)
        return path

    def choose(self, screen, place, *, ms=500, key=None):
        self.page.evaluate(CHOOSE, ms)
        self.page.keyboard.press(key) if key else self.tap(screen["boxes"][place])

    def hold_corner(self, ms=3000):
        self.look()
        # Playwright's finger can only tap.
        protocol = self.page.context.new_cdp_session(self.page)
        protocol.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 30, "y": 12}]})
        self.skip(ms)
        protocol.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        protocol.detach()
        return self

    def fill(self, text):
        self.look()
        self.page.fill("input", text)
        return self

    def confirm(self):
        return self.fill(re.search(r"type (\d+)", self.text)[1]).press("Confirm")


class Answers:
    """Knows the trials of an export by their pictures, and the right answers, which the page does not."""

    def __init__(self, study, right):
        self.trials = {
            tuple(trial["options"]): (phase, trial["id"], int(right[phase][place if phase != "main" else trial["id"]]))
            for phase, trials in study["trials"].items()
            for place, trial in enumerate(trials)
        }
        assert len(self.trials) == sum(map(len, study["trials"].values()))

    def of(self, screen):
        """Return the phase, the id and the right place of the trial on the screen."""
        return self.trials[tuple(PurePosixPath(address).stem for address in screen["images"])]

    def give(self, tab, count=None, *, ms=500):
        """Press on and answer rightly, up to the last page or to the trial after `count` answers that are recorded."""
        while True:
            screen = tab.look()
            if screen["kind"] != "page":
                phase, _, right = self.of(screen)
                if count == 0 and phase != "practice":
                    return tab
                tab.choose(screen, right, ms=ms)
                count = count and count - (phase != "practice")
            elif screen["buttons"][:1] in (["I agree"], ["Oui"], ["Go on"]):
                tab.press(screen["buttons"][0])
            else:
                assert count is None or count == 0, screen["text"]
                return tab


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        if self.path.endswith((".js", ".css", ".png")):
            self.send_header("Cache-Control", "max-age=600")
        super().end_headers()


@contextmanager
def serving(handler):
    """Yield the address of a server on loopback."""
    server_class = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 64, "handle_error": lambda *_: None})
    with server_class(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def edit(path, **values):
    """Change entries of texts.js or settings.js, as a lab would."""
    text = path.read_text(encoding="utf-8")
    for name, value in values.items():
        text = re.sub(
            rf"(?s)\b{name}: (\[.*?\]|[^\n]*?),( //[^\n]*)?\n",
            lambda _, line=f"{name}: {value},\n": line,
            text,
            count=1,
        )
    path.write_text(text, encoding="utf-8")
