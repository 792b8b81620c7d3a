"""A stand-in for JATOS 3.10, whose requests can fail in every way.

The server follows JATOS's source, and the script does what JATOS's own jatos.js was seen to do against this server.
Each opening of the study's link starts a run, and each load of the page a new result within that run. Data go to the
run's newest result. jatos.js sends one request at a time, and gives up on each after `httpTimeout`. It is ready only
once its channel to the server has opened or failed, and a second tab of the same run closes that channel for good.
"""

import json
import threading
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tablet import QuietHandler

FAULTS = ("refuses", "hangs", "loses its reply", "is late")
LINKS = {"link": "GeneralMultiple", "personal": "PersonalMultiple", "single": "GeneralSingle", "button": "Jatos"}
SCRIPT = """{
  let queue = Promise.resolve(), isUsable = false;
  const request = (method, path, body) => {
    if (!isUsable) return Promise.reject();
    const {httpTimeout, httpRetry} = jatos, headers = {'X-Requested-With': 'XMLHttpRequest'};
    const attempt = (left) => {
      const timeout = new AbortController(), timer = setTimeout(() => timeout.abort(), httpTimeout);
      return fetch(path, {method, body, headers, signal: timeout.signal})
        .then((reply) => reply.ok || Promise.reject(reply.status))
        .finally(() => clearTimeout(timer)).catch((error) => left ? attempt(left - 1) : Promise.reject(error));
    };
    const sent = queue.then(() => attempt(httpRetry));
    queue = sent.catch(() => {});
    return sent;
  };
  const otherTabs = new BroadcastChannel(location.pathname);
  otherTabs.postMessage('opened');
  otherTabs.onmessage = () => {
    isUsable = false;
    document.body.append(Object.assign(document.createElement('div'), {
      className: 'jatosOverlay', textContent: 'This study run is invalid.',
      style: 'position: absolute; inset: 0; z-index: 9999; display: flex',
    }));
  };
  const loaded = fetch('initData').then((reply) => reply.json()).then((data) => Object.assign(jatos, data))
    .then(() => fetch('../batch/open')).catch(() => {}).then(() => { isUsable = true; });
  window.jatos = {
    httpTimeout: 30000, httpRetry: 5,
    onLoad: (ready) => loaded.then(() => ready()),
    showBeforeUnloadWarning: () => {},
    appendResultData: (data) => request('POST', 'resultData', data),
    submitResultData: (data) => request('PUT', 'resultData', data),
    abortStudy: (message, endPage = true) => endPage ? location.assign('../abort') : request('GET', '../abort'),
  };
}"""


@dataclass
class Run:
    query: dict[str, str]
    worker_type: str
    results: list[str] = field(default_factory=list)
    state: str = "open"


class Jatos:
    def __init__(self, folder):
        self.folder, self.runs, self.study_id = folder, [], 1
        self.fault = None
        """One of FAULTS, which every request to store data or to end a run meets while it is set."""
        self.missing, self.stalled = set(), set()
        """The addresses within a run that it answers with 503, and those that it never answers."""
        self.late, self.closed, self.lock = [], threading.Event(), threading.Lock()

    def export(self, name=None):
        """Return the results, of everyone or of one id from Prolific, as JATOS's export in plain text has them."""
        with self.lock:
            runs = [run for run in self.runs if name in (None, run.query.get("PROLIFIC_PID"))]
            return "\n".join(result for run in runs for result in run.results if result)

    def catch_up(self):
        """Let the late requests arrive, the oldest last."""
        while self.late:
            self.store(*self.late.pop())

    def store(self, run, method, name, body):
        with self.lock:
            if run.state != "open":
                return False
            if name == "resultData":
                run.results[-1] = body if method == "PUT" else run.results[-1] + body
            elif name == "abort":
                run.state, run.results = "aborted", [""]
            else:
                run.state = "finished"
            return True

    def handler(self, *arguments):
        return _Handler(self, *arguments)


class _Handler(QuietHandler):
    def __init__(self, jatos, *arguments):
        self.jatos = jatos
        super().__init__(*arguments, directory=jatos.folder)

    def reply(self, status, body="", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def target(self):
        _, _, number, name = urlsplit(self.path).path.split("/", 3)
        return int(number), self.jatos.runs[int(number)], name.removeprefix("component/")

    def ids(self):
        """Return what JATOS keeps in a cookie, and therefore as text."""
        number, run, _ = self.target()
        worker = 7 if run.worker_type.startswith("Personal") else 100 + number
        ids = {"studyId": self.jatos.study_id, "batchId": 1, "studyResultId": number, "workerId": worker}
        return {name: str(value) for name, value in ids.items()} | {"workerType": run.worker_type}

    def do_GET(self):
        jatos, address = self.jatos, urlsplit(self.path)
        if worker_type := LINKS.get(address.path.removeprefix("/publix/")):
            jatos.runs.append(Run(dict(parse_qsl(address.query, keep_blank_values=True)), worker_type))
            return self.reply(303, Location=f"/publix/{len(jatos.runs) - 1}/component/start")
        if not address.path.startswith("/publix/"):
            return self.reply(200, "<link rel=icon href=data:,>Paid", Content_Type="text/html")
        _, run, name = self.target()
        if name in jatos.missing:
            return self.reply(503)
        if name in jatos.stalled:
            return jatos.closed.wait()
        if name == "start":
            if run.state != "open":
                return self.reply(403, "This run has ended.")
            run.results.append("")
            page = (jatos.folder / "index.html").read_text()
            return self.reply(200, page, Content_Type="text/html", Cache_Control="no-cache, no-store")
        if name == "jatos.js":
            return self.reply(200, SCRIPT, Content_Type="text/javascript")
        if name == "initData":
            return self.reply(200, json.dumps({"urlQueryParameters": run.query, **self.ids()}))
        if name in ("end", "abort"):
            return self.do_POST()
        if name == "final/endPage.html":
            return self.reply(400) if run.state == "open" else self.reply(303, Location="/end-redirect")
        self.path = f"/{name}"
        return super().do_GET()

    def do_POST(self):
        jatos, (_, run, name), fault = self.jatos, self.target(), self.jatos.fault
        request = (run, self.command, name, self.rfile.read(int(self.headers["Content-Length"] or 0)).decode())
        if fault is None:
            # Only a link for a single run refuses to end that run again.
            is_accepted = jatos.store(*request) or (name == "end" and not run.worker_type.endswith("Single"))
            return self.reply(200 if is_accepted else 403)
        if fault == "refuses":
            return self.reply(503)
        if fault == "loses its reply":
            jatos.store(*request)
        if fault == "is late":
            jatos.late.append(request)
        return jatos.closed.wait()

    do_PUT = do_POST
