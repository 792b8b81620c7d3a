"""One version of jsPsych is fetched once, checked, and copied into each export."""

import hashlib
import os
import tarfile
from pathlib import Path

from bench.api.errors import BenchError, UsageError
from bench.api.files import cache_dir
from bench.kit.download import download

VERSION = "8.3.0"
VARIABLE = "BENCH_JSPSYCH"
ARCHIVE = f"jspsych-{VERSION}.tgz"
_SHA256 = {
    "dist/index.browser.min.js": "b58c69e607f2ddbd282f2daec43d882cac18d9e3efdad816215b818d1406d6ce",
    "css/jspsych.css": "c12a72534d1676abd0e6a78c5040a78deae5798ee646284290d3be465291a3a4",
}
_NOTICE = f"jsPsych {VERSION}, by Josh de Leeuw and its contributors, under the MIT licence: https://www.jspsych.org\n"


def jspsych_files(local: Path | None) -> dict[str, bytes]:
    """Return jsPsych's files, by their paths in an export."""
    if not (path := local or os.environ.get(VARIABLE)):
        path = cache_dir("downloads") / ARCHIVE
        registry = os.environ.get("NPM_CONFIG_REGISTRY") or "https://registry.npmjs.org"
        advice = f"Run `npm pack jspsych@{VERSION}` on any machine, and give that file as --jspsych or {VARIABLE}."
        download(f"{registry.rstrip('/')}/jspsych/-/{ARCHIVE}", path, check=_read, advice=advice)
    script, style = _read(Path(path).expanduser())
    return {"jspsych/jspsych.js": script, "jspsych/jspsych.css": style, "jspsych/NOTICE.txt": _NOTICE.encode()}


def _read(path: Path) -> list[bytes]:
    """Read the files from npm's archive, or from the folder that it unpacks to."""
    try:
        if path.is_dir():
            contents = [(path / name).read_bytes() for name in _SHA256]
        else:
            with tarfile.open(path) as archive:
                contents = [_member(archive, f"package/{name}") for name in _SHA256]
    except (OSError, EOFError, KeyError, tarfile.TarError) as error:
        raise UsageError(f"{path} is not {ARCHIVE}, nor the package that it holds.") from error
    if [hashlib.sha256(content).hexdigest() for content in contents] != list(_SHA256.values()):
        raise BenchError(f"{path} is another version of jsPsych than {VERSION}, or has been changed.")
    return contents


def _member(archive: tarfile.TarFile, name: str) -> bytes:
    file = archive.extractfile(name)
    return file.read() if file else b""
