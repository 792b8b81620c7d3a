import json
from itertools import islice

import numpy as np
import pytest
from scipy import ndimage

from bench_gt.concepts import CHANCE, CLASS_OF, CLASSES, CONCEPTS, ITEMS
from bench_gt.drawing import pool
from bench_gt.drawing.layout import panels
from bench_gt.drawing.panel import SIZE, Panel, render
from gt_checks import shortcuts
from gt_checks.geometry import CHECKS


def test_the_pool_has_the_original_tests_concepts(full):
    assert [len(ITEMS[name]) for name in CLASSES] == [4, 8, 9, 3, 4, 7, 8]
    counts = full.table.groupby(["concept", "role"]).size().unstack()
    assert counts.to_dict("index") == {concept: {"good": 40, "odd": 10} for concept in CLASS_OF}
    assert len(set(full.digests)) == len(full) == 2250
    records = full.table.to_dict("records")
    assert json.loads(json.dumps(records, allow_nan=False)) == records


def test_quick_is_a_subset_with_the_same_pixels(full, quick):
    assert len(quick) < len(full) / 3
    assert set(zip(quick.table["file"], quick.digests, strict=True)) < set(
        zip(full.table["file"], full.digests, strict=True)
    )


def test_the_seed_alone_decides_the_pixels(task):
    first, again, other = (
        pool.draw("holes", "odd", 1, settings=task.settings(seed))[0].tobytes() for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("concept", CLASS_OF)
def test_panels_pass_their_geometric_check(concept):
    for role in ("good", "odd"):
        drawn = [panel for seed in range(4) for panel in islice(panels(concept, role == "odd", rng(seed)), 3)]
        assert {CHECKS[concept].verdict(panel) for panel in drawn} == {role}


@pytest.mark.parametrize("concept", CONCEPTS)
def test_a_check_does_not_pass_another_kind_of_figure(concept):
    other = "equidistance" if CLASS_OF[concept] != "Metric properties" else "holes"
    if concept in ("connectedness", "holes") or concept.startswith("chiral"):
        other = "right_angle_cross" if concept.startswith("chiral") else "increasing_distance"
    assert CHECKS[concept].verdict(next(panels(other, False, rng(0)))).startswith("malformed")


def test_a_difference_too_small_to_see_is_neither_good_nor_odd():
    almost = Panel(fills=(np.array([(0, 0), (0.33, 0), (0.33, 0.3), (0, 0.3)]),))
    assert CHECKS["square"].verdict(almost).startswith("unclear")


def rng(seed):
    return np.random.default_rng(seed)


@pytest.mark.parametrize(
    ("concept", "good", "odd"),
    [("closure", (1, 2), (1, 1)), ("connectedness", (1, 1), (2, 1)), ("holes", (1, 1), (1, 2))],
)
def test_topology_holds_in_the_pixels(full, concept, good, odd):
    for index, role in full.table["role"][full.table["concept"] == concept].items():
        ink = np.asarray(full.image(index)) < 128
        regions = ndimage.label(ink)[1], ndimage.label(~ink, np.ones((3, 3)))[1]
        assert regions == {"good": good, "odd": odd}[role], full.table["file"][index]


def test_pixels_hold_exactly_the_ink_of_the_geometry():
    for concept in CLASS_OF:
        panel = next(panels(concept, True, rng(0)))
        ink = 1 - np.asarray(render(panel)) / 255
        assert ink.sum() == pytest.approx(panel.ink().area * SIZE**2, rel=0.005)
        row, column = (np.array(ndimage.center_of_mass(ink)) + 0.5) / SIZE - 0.5
        assert (column, -row) == pytest.approx(panel.ink().centroid.coords[0], abs=1e-3)


@pytest.fixture(scope="module")
def cues(full):
    return shortcuts.cues(full.images())


def test_no_ink_touches_the_edge(full):
    for image in islice(full.images(), 0, None, 5):
        pixels = np.asarray(image)
        assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255


def test_low_level_cues_score_chance_unless_they_are_the_concept(full, cues):
    # Ten odd panels say little about one concept, so the bound for each is loose. The full audit's is 0.10.
    found = {}
    for concept, rows in full.table.groupby("concept").indices.items():
        for (cue, rule), accuracy in shortcuts.accuracies(cues[rows[:40]], cues[rows[40:]], rng(0)).items():
            if (concept, cue) not in shortcuts.EXEMPT:
                found.setdefault((cue, rule), []).append(accuracy)
            elif rule == "outlier":
                assert accuracy > 0.9
    for observer, accuracies in found.items():
        assert np.mean(accuracies) == pytest.approx(CHANCE, abs=0.05), observer
        assert max(accuracies) < 0.6, observer


@pytest.mark.parametrize(
    ("cue", "spoil"),
    [
        ("area", lambda panel: panel.scaled(0.5)),
        ("box", lambda panel: panel.scaled(0.5)),
        ("centroid", lambda panel: panel.scaled(0.5).moved(np.array([0.2, 0.2]))),
        ("orientation", lambda panel: panel.turned(10)),
    ],
)
def test_the_audit_finds_a_planted_shortcut(cue, spoil):
    drawn = list(islice(panels("orientation", False, rng(0)), 30))
    good, odd = (shortcuts.cues(map(render, some)) for some in (drawn[:20], map(spoil, drawn[20:])))
    found = shortcuts.accuracies(good, odd, rng(0))
    assert max(accuracy for (seen, _), accuracy in found.items() if seen == cue) > 0.8
