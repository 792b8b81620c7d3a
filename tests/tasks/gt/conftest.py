import json

import numpy as np
import pytest

import bench
from bench.api.result import Protocol, Provenance, Setup, SubjectInfo, TaskInfo
from bench.engine.materials import prepare
from bench.engine.plan import ProtocolOptions
from bench_gt import bench_tasks
from toys import people_in


@pytest.fixture(scope="session")
def task():
    return bench_tasks()[0]


@pytest.fixture(scope="session")
def full(task):
    return prepare(task).pool()


@pytest.fixture(scope="session")
def quick(task):
    return prepare(task, ProtocolOptions(quick=True)).pool()


@pytest.fixture(scope="session")
def knowing():
    """A subject that tells odd from good in the given classes (by default all), and sees nothing in the others."""

    def subject(stimuli, classes=None):
        table = stimuli.table
        odd = (table["role"] == "odd") & (True if classes is None else table["class"].isin(classes))
        return bench.Subject(np.column_stack([odd, ~odd]))

    return subject


@pytest.fixture(scope="session")
def by_pixels():
    """A subject whose features follow from the pixels alone."""
    return lambda stimuli: bench.Subject([list(bytes.fromhex(digest)) for digest in stimuli.digests])


@pytest.fixture
def lab(tmp_path, quick):
    """Writes slides in the layout of the original set. Each is (category, label, number of the odd panel)."""

    def write(*slides, answer=lambda group, panel: f"{group}_{panel}.png"):
        info = []
        for group, (category, label, odd) in enumerate(slides, 1):
            names = [f"{group}_{panel}.png" for panel in range(1, 7)]
            for place, name in enumerate(names):
                quick.image(6 * group + place).save(tmp_path / name)
            about = {"paper_category": category, "paper_label": label, "correct_image": answer(group, odd)}
            info.append({"group_number": group, "filenames": names, **about})
        (tmp_path / "stiminfo.json").write_text(json.dumps(info))
        return tmp_path

    return write


@pytest.fixture
def human(tmp_path, task):
    def read(text):
        (tmp_path / "people.csv").write_text(text, encoding="utf-8")
        return people_in(tmp_path / "people.csv", task)

    return read


@pytest.fixture(scope="session")
def stored(task):
    """A score as it comes back from a result file."""

    def result(model, score):
        made = bench.Result(
            model=model,
            task=task.name,
            measures=score.measures,
            subject=SubjectInfo(weights=""),
            setup=Setup(size=224),
            protocol=Protocol(task_version=task.version, stimuli=""),
            about=TaskInfo(title="", summary="", caveat="", headline=task.headline, measures=task.measures),
            provenance=Provenance(inputs=None, engine="", libraries={}),
            breakdowns=score.breakdowns,
            details=score.details,
        )
        return bench.Result.model_validate_json(made.model_dump_json())

    return result
