"""Downloading weights so that only a whole, usable file is ever kept."""

import re
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from bench.api.errors import BenchError
from bench.api.files import atomic
from bench.api.progress import progress, say

TIMEOUT_SECONDS = (10, 60)


def download(url: str, path: Path, check: Callable[[Path], object], advice: str) -> None:
    """Fetch `url` to `path` unless it is there. `check` raises BenchError for a file that must not be kept."""
    if path.exists():
        return
    import requests

    path.parent.mkdir(parents=True, exist_ok=True)
    shown = re.sub(r"//[^/]*@", "//", url)  # A mirror's password stays out of logs.
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():
            return
        say(f"Downloading {shown}")
        try:
            with atomic(path) as scratch:
                with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                    if not response.ok:
                        raise BenchError(f"the server answered {response.status_code} {response.reason}.")
                    size = int(response.headers.get("Content-Length", 0)) or None
                    with progress(path.name, size) as advance, scratch.open("wb") as file:
                        for chunk in response.iter_content(1 << 20):
                            advance(file.write(chunk))
                try:
                    check(scratch)
                except BenchError as error:
                    raise BenchError("what came back is not those weights (an error page, or cut short).") from error
        except requests.RequestException as error:
            raise BenchError(f"Could not download {shown}: {type(error).__name__}. {advice}") from error
        except BenchError as error:
            raise BenchError(f"Could not download {shown}: {error} {advice}") from error
