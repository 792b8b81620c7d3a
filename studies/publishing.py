"""Copies results to the published board, which ships in the package and so must stay small."""

import subprocess
import sys
from pathlib import Path

import bench
from bench.store import attachments
from bench.store.results import result_files, save_result

BOARD = Path(__file__).parents[1] / "leaderboard"
PUBLISHED = BOARD / "results"


def command(*arguments: str) -> None:
    """Run a `bench` command, and stop if it fails."""
    if status := subprocess.run([sys.executable, "-m", "bench", *arguments], check=False).returncode:
        sys.exit(status)


def publish(source: Path, target: Path = PUBLISHED) -> None:
    """Copy every result. An inner layer or a style keeps only its measures, resamples, short form and counts."""
    results, damaged = result_files(source)
    if damaged or not results:
        raise SystemExit(f"{source} holds no results, or damaged ones. See `bench verify {source}`.")
    for path, result in results.items():
        stored = attachments.read(path, result)
        responses, similarities = stored.responses, stored.similarities
        if result.setup.layer or result.protocol.style:
            similarities = None
            if result.people:
                groups = {
                    name: group.model_copy(update={"replicates": []}) for name, group in result.people.groups.items()
                }
                result = result.model_copy(update={"people": result.people.model_copy(update={"groups": groups})})
            if result.task == "gt":
                responses = bench.Responses.from_frame(responses).pooled(["class", "concept"]).to_frame()
        kept, files = attachments.attach(result, bench.Score({}, responses, similarities=similarities), trials=False)
        saved = save_result(target, kept, files)
        if attachments.SIMILARITIES not in files:
            attachments.path_of(saved, attachments.SIMILARITIES).unlink(missing_ok=True)
