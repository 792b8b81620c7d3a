import pytest

from bench import BenchError
from bench.store.folders import LEDGER, write_folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_own_files_are_replaced_or_removed_and_others_are_kept(tmp_path):
    write_folder(tmp_path, "x", {"a": "1", "old/b": "1", "edited": "1"})
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "edited").write_text("now mine")
    write_folder(tmp_path, "x", {"a": "2"})
    assert contents(tmp_path) == {"a": "2", "mine": "mine", "edited": "now mine"}


@pytest.mark.parametrize("once_ours", [False, True])
def test_a_foreign_file_in_the_way_stops_everything(once_ours, tmp_path):
    write_folder(tmp_path, "x", {"a": "1"} | ({"README.md": "ours"} if once_ours else {}))
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(BenchError, match=r"README\.md was not written by"):
        write_folder(tmp_path, "x", {"a": "2", "README.md": "new"})
    assert contents(tmp_path) == {"a": "1", "README.md": "mine"}


def test_another_commands_folder_is_refused(tmp_path):
    write_folder(tmp_path, "stimuli", {"a": "1"})
    with pytest.raises(BenchError, match="written by `bench stimuli`"):
        write_folder(tmp_path, "leaderboard", {"b": "1"})


def test_nothing_is_written_outside_the_folder(tmp_path):
    with pytest.raises(BenchError, match="outside"):
        write_folder(tmp_path / "board", "x", {"../a": "1"})
    assert contents(tmp_path) == {}
