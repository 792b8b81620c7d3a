"""Of a download, only a whole and usable file is ever kept."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import requests
from filelock import FileLock
from urllib3.util import Retry

from bench.api.errors import BenchError
from bench.api.files import atomic
from bench.api.progress import progress, say

TIMEOUT_SECONDS = (10, 60)
RETRIES, BACKOFF_SECONDS = 4, 0.5
_BUSY = (429, 500, 502, 503, 504)


def download(url: str, path: Path, *, check: Callable[[Path], object], advice: str) -> None:
    """Fetch `url` to `path` unless it is there. `check` raises BenchError for a file that must not be kept."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    public_url = re.sub(r"//[^/]*@", "//", url)  # A mirror's password stays out of logs.
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():
            return
        say(f"Downloading {public_url}")
        try:
            with atomic(path) as scratch:
                with _session() as session, scratch.open("wb") as file:
                    _fetch(session, url, file, label=path.name)
                try:
                    check(scratch)
                except BenchError as error:
                    raise BenchError(
                        "what came back is not that file (an error page, another version, or cut short)."
                    ) from error
        except requests.RequestException as error:
            raise BenchError(f"Could not download {public_url}: {type(error).__name__}. {advice}") from error
        except BenchError as error:
            raise BenchError(f"Could not download {public_url}: {error} {advice}") from error


def _session() -> requests.Session:
    # One more try at connecting, and no more: a machine that is offline should hear so at once.
    retry = Retry(RETRIES, connect=1, status_forcelist=_BUSY, backoff_factor=BACKOFF_SECONDS, raise_on_status=False)
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    session.headers["Accept-Encoding"] = "identity"  # So that a range counts the file's own bytes.
    return session


def _fetch(session: requests.Session, url: str, file: BinaryIO, *, label: str) -> None:
    """A body that breaks off or stalls goes on from its last byte. urllib3 retries only up to the headers."""
    version, furthest, stuck = "", 0, 0
    while True:
        headers = {"Range": f"bytes={file.tell()}-"} | ({"If-Range": version} if version else {}) if file.tell() else {}
        with session.get(url, stream=True, timeout=TIMEOUT_SECONDS, headers=headers) as response:
            if not response.ok:
                raise BenchError(f"the server answered {response.status_code} {response.reason}.")
            if response.status_code != requests.codes.partial_content:
                file.seek(0)
                file.truncate()
                version = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            try:
                with progress(label, int(response.headers.get("Content-Length", 0)) or None) as advance:
                    for chunk in response.iter_content(1 << 16):
                        advance(file.write(chunk))
                return
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                furthest, stuck = max(furthest, file.tell()), 0 if file.tell() > furthest else stuck + 1
                if stuck >= RETRIES:
                    raise
