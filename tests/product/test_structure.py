import graphlib
from importlib.metadata import entry_points

import grimp
import pytest

from toys import ROOT


def test_no_two_files_import_each_other_even_for_types():
    packages = [point.value for point in entry_points(group="bench") if point.dist.name == "mathsense-bench"]
    graph = grimp.build_graph("bench", *packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100


@pytest.mark.parametrize("plugin", sorted((ROOT / "plugins" / "tasks").glob("bench_*")), ids=lambda path: path.name)
def test_every_task_plugin_has_the_same_files(plugin):
    assert {"task", "drawing", "trials", "measures", "human", "figures"} <= {path.stem for path in plugin.iterdir()}
