import json
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from bench.api.stimuli import pixel_digest
from bench.experiment.jspsych import ARCHIVE


@pytest.mark.parametrize(("task", "each"), [("gt", 90), ("oddball", 176), ("dmts", 68), ("comparison", 160)])
def test_the_shares_are_balanced_and_hold_a_chat_models_very_trials_and_pixels(task, each, export, quick, tmp_path):
    study, materials = export(task, "--quick"), quick(task).instructed
    trials, pool = materials.blocks[-1]
    assert [shown["id"] for shown in study["trials"]["main"]] == list(trials.ids)
    assert sorted(place for share in study["shares"] for place in share) == list(range(len(trials)))
    for share in study["shares"]:
        own = trials[np.array(share)]
        assert abs(len(own) - each) <= 1
        assert np.ptp(np.bincount(own.answers)) <= max(4, each // 25)
        if task != "comparison":
            assert np.ptp(own.conditions[list(materials.task.conditions)].astype(str).value_counts().to_numpy()) <= 1
    for shown, options in list(zip(study["trials"]["main"], trials.options, strict=True))[::40]:
        files = [Image.open(tmp_path / f"study/images/{name}.png") for name in shown["options"]]
        assert [pixel_digest(file) for file in files] == [pool.digests[index] for index in options]
    assert {key for listed in study["trials"].values() for shown in listed for key in shown} <= {
        "id",
        "options",
        "sample",
    }


def test_a_second_export_keeps_a_labs_edits_and_its_collected_files(export, cli, tmp_path):
    export("colour", "--budget=8")
    folder = tmp_path / "study"
    (folder / "texts.js").write_text("// ours")
    (folder / "images/ann.csv").write_text("collected")
    for _ in range(2):
        assert len(export("colour", "--budget=12")["trials"]["main"]) == 12
    assert (folder / "texts.js").read_text() == "// ours"
    assert (folder / "images/ann.csv").read_text() == "collected"
    assert "holds an experiment on colour" in cli("experiment", "comparison", "--quick", "--out=study").err
    (folder / "style.css").write_text("ours")
    assert cli("experiment", "colour", "--out=study").status == 1
    assert (folder / "style.css").read_text() == "ours"


def test_the_archive_for_jatos_has_the_labs_edits_and_allows_a_general_link_but_holds_no_answers(export, tmp_path):
    def archive():
        export("colour", "--budget=4")
        return zipfile.Path(tmp_path / "study/jatos.jzip")

    def properties(root):
        (file,) = (part for part in root.iterdir() if part.suffix == ".jas")
        return json.loads(file.read_text())["data"]

    first = properties(archive())
    (tmp_path / "study/texts.js").write_text("// ours")
    (tmp_path / "study/ann.csv").write_text("collected")
    study = properties(root := archive())
    (folder,) = (part for part in root.iterdir() if part.is_dir())
    (component,), (batch,) = study["componentList"], study["batchList"]
    assert folder.name == study["dirName"]
    assert (folder / component["htmlFilePath"]).read_bytes() == (tmp_path / "study/index.html").read_bytes()
    assert len(list((folder / "images").iterdir())) == len(list((tmp_path / "study/images").iterdir()))
    assert (folder / "texts.js").read_text() == "// ours"
    assert not (folder / "ann.csv").exists()
    assert component["reloadable"]
    assert "GeneralMultiple" in batch["allowedWorkerTypes"]
    assert study["uuid"] != first["uuid"]


def test_a_task_without_trials_is_a_wrong_call(cli):
    assert cli("experiment", "numerosity", "--out=study").status == 2


def test_jspsych_is_fetched_once_and_only_if_it_is_the_pinned_one(jspsych, export, cli, cache, tmp_path, monkeypatch):
    (served := tmp_path / "registry/jspsych/-").mkdir(parents=True)
    with tarfile.open(jspsych) as archive:
        archive.extractall(tmp_path, filter="data")
    export("colour", "--budget=4", "--jspsych=package")
    (tmp_path / "package/dist/index.browser.min.js").write_text("alert(1)")
    with tarfile.open(served / ARCHIVE, "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    assert "has been changed" in cli("experiment", "colour", "--out=other", "--jspsych=package").err
    monkeypatch.delenv("BENCH_JSPSYCH")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"http://127.0.0.1:{server.server_port}")
        assert "npm pack" in cli("experiment", "colour", "--out=other").err
        assert not (tmp_path / "other").exists()
        (served / ARCHIVE).write_bytes(jspsych.read_bytes())
        export("colour", "--budget=4", out="other")
        server.shutdown()
    export("colour", "--budget=4", out="offline")
    assert (tmp_path / "offline/jspsych/jspsych.js").read_bytes() == (
        tmp_path / "study/jspsych/jspsych.js"
    ).read_bytes()
