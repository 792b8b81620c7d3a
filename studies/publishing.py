"""Copies results to the published board: each model's outputs as plain files, and the rest in one archive."""

import subprocess
import sys
from pathlib import Path

import bench
from bench.api.files import write_atomic
from bench.store import attachments, index, packing
from bench.store.names import slug
from bench.store.recipes import seed_of
from bench.store.results import result_files, result_path, result_text
from bench.store.rows import grouped

BOARD = Path(__file__).parents[1] / "leaderboard"
PUBLISHED = BOARD / "results"


def command(*arguments: str) -> None:
    """Run a `bench` command, and stop if it fails."""
    if status := subprocess.run([sys.executable, "-m", "bench", *arguments], check=False).returncode:
        sys.exit(status)


def publish(source: Path, target: Path = PUBLISHED) -> None:
    """Add every result to the board. One of the same model, weights, set-up and protocol is replaced."""
    results, damaged = result_files(source)
    if damaged or not results:
        raise SystemExit(f"{source} holds no results, or damaged ones. See `bench verify {source}`.")
    for model, paths in grouped(results, lambda path: results[path].model).items():
        archive = target / slug(model) / packing.ARCHIVE
        packed = dict(packing.unpack(archive)) if archive.exists() else {}
        for path in paths:
            files = _files(path, results[path])
            if packing.is_packed(results[path]):
                packed |= files
            else:
                for name, content in files.items():
                    write_atomic(archive.with_name(name), content)
        if packed:
            packing.pack(archive, packed)
    write_atomic(target / index.FILE, index.index_text(result_files(target)[0].values()))


def _files(path: Path, result: bench.Result) -> dict[str, bytes]:
    """Return the files that are published of a result, by name. Single trials never are."""
    left_out, kept = {attachments.TRIALS}, result
    # Similarities and each group's resamples hardly compress, and would double the size of the board.
    if packing.is_packed(result) or seed_of(result):
        left_out.add(attachments.SIMILARITIES)
    if packing.is_packed(result) and (people := result.people):
        groups = {name: group.model_copy(update={"replicates": []}) for name, group in people.groups.items()}
        kept = kept.model_copy(update={"people": people.model_copy(update={"groups": groups})})
    listed = {kind: attachment for kind, attachment in result.attachments.items() if kind not in left_out}
    kept = kept.model_copy(update={"attachments": listed})
    name = result_path(Path(), result.model, result.task, key=result.key)
    files = {attachments.path_of(name, kind).name: attachments.content(path, result, kind) for kind in listed}
    return files | {name.name: packing.read_bytes(path) if kept == result else result_text(kept).encode()}
