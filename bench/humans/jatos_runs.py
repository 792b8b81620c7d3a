"""An archive from JATOS says how each run was started, which files of earlier releases do not."""

import json
from dataclasses import dataclass
from typing import Any

from bench.api.errors import BenchError

METADATA = "metadata.json"


@dataclass(frozen=True)
class JatosRun:
    is_pilot: bool
    """A pilot was started by JATOS's Run button, or by a preview that left a placeholder for the id."""
    link_id: str
    """This is the id that a personal link stands for, if the link's address names none."""


def read_runs(name: str, content: bytes) -> dict[str, JatosRun]:
    """Return the runs in an archive's metadata by their folders, which lie beside it."""
    try:
        runs = [run for study in json.loads(content)["data"] for run in study["studyResults"]]
        return {f"{name.removesuffix(METADATA)}study_result_{run['id']}": _run(run) for run in runs}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchError("it is not JATOS's list of runs, which tells pilot runs from participants") from error


def _run(run: dict[str, Any]) -> JatosRun:
    query = {name.lower(): value.strip() for name, value in run.get("urlQueryParameters", {}).items()}
    ids = [query[name] for name in ("prolific_pid", "participant") if query.get(name)]
    is_preview = bool(ids) and all(one.startswith("{{") for one in ids)
    is_personal = run["workerType"].startswith("Personal") and not ids
    return JatosRun(run["workerType"] == "Jatos" or is_preview, f"worker-{run['workerId']}" if is_personal else "")
