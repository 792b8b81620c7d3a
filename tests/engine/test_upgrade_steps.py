"""The changelog's steps for a plugin's author do what they promise."""

from toys import Bars


class Upgraded(Bars):
    """Under release 0.2.0, its `rescore` read `stored.same_version`."""

    def rescore(self, stored, settings):
        same_version = stored.result.protocol.task_version == str(self.version)
        return stored.as_score() if same_version else super().rescore(stored, settings)


def test_a_rescore_that_read_same_version_tells_the_versions_apart_after_the_step(cli, install):
    install(task := Upgraded("upgraded"), name="upgraded")
    (first,) = cli("run", "-m", "pixels", "-t", "upgraded", "--json").json()
    (again,) = cli("rescore", "-t", "upgraded", "--out=same", "--json").json()
    assert again["measures"] == first["measures"]
    task.version = "2"
    (newer,) = cli("rescore", "-t", "upgraded", "--out=newer", "--json").json()
    assert "Run the model again" in newer["error"]
