"""The drawings, checked on their pixels by code that shares nothing with the generator."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import bench
from bench_numerosity.cues import measure_ink
from bench_numerosity.drawing.pool import displays
from bench_numerosity.drawing.shapes import scatter

TOTALS = {
    "guide": {"area": np.linspace(1037, 5184, 5), "circumference": np.linspace(316, 949, 5)},
    "paper": {"area": np.linspace(103, 518, 5), "circumference": np.linspace(100, 300, 5)},
}
CONTROLLED = {"1": "area", "2": "circumference", "3": "circumference", "4": "area"}
# The polar moment over the squared area tells the shapes apart, and the shape turns area into circumference.
MOMENTS = {"circle": 1 / (2 * np.pi), "square": 1 / 6, "triangle": 1 / (3 * np.sqrt(3))}
ROUNDNESS = {"circle": 2 * np.sqrt(np.pi), "square": 4, "triangle": 6 / 3**0.25}
TOUCHING = np.ones((3, 3))


def items_in(image):
    """The shape, area and circumference of each separate black item."""
    grey = np.asarray(image)
    rows, columns = (np.convolve(grey.min(axis=axis) < 255, [1, 1], "same") > 0 for axis in (1, 0))
    grey = grey[rows][:, columns]
    labels, _ = ndimage.label(grey < 255, TOUCHING)
    found = []
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        ink = (1 - grey[box] / 255) * (labels[box] == label)
        area, spread = ink.sum(), -1 / 6  # A pixel's own spread.
        for profile in (ink.sum(axis=0) / area, ink.sum(axis=1) / area):
            at = np.arange(len(profile))
            spread += profile @ at**2 - (profile @ at) ** 2
        shape = min(MOMENTS, key=lambda name: abs(MOMENTS[name] - spread / area))
        found.append((shape, area, ROUNDNESS[shape] * np.sqrt(area)))
    return np.array(found, dtype=[("shape", "U8"), ("area", float), ("circumference", float)])


@pytest.fixture(scope="module")
def seen(pool):
    """One pass over the pool, since decoding it takes longer than any check."""
    found = []
    for image in pool.images():
        small = np.minimum.reduce(
            [np.asarray(band) for band in image.resize((224, 224), Image.Resampling.BICUBIC).split()]
        )
        # Pale clip art is not darker than mid-grey.
        thresholds = (128, 230) if image.mode == "L" else (200, 230)
        rows, columns = (np.flatnonzero(small.min(axis=axis) < 250) * 720 / 224 for axis in (1, 0))
        found.append(
            {
                "items": items_in(image) if image.mode == "L" else None,
                "at_224": {ndimage.label(small < darker, TOUCHING)[1] for darker in thresholds},
                "margin": min(rows[0], columns[0], 720 - rows[-1], 720 - columns[-1]),
                "width": np.ptp(columns),
                "size": image.size,
            }
        )
    return pool.table.join(pd.DataFrame(found))


def test_the_pool_has_15_distinct_images_for_each_set_and_count_and_30_of_bars(pool, seen):
    assert pool.table.groupby(["set", "count"]).size().tolist() == [15] * 54 + [30] * 9
    assert len(set(pool.digests)) == 1080
    assert set(seen["size"]) == {(720, 720)}
    assert seen["items"].isna().tolist() == (seen["set"] == "6-clip-art").tolist()
    assert set(seen["set"][~seen["headline"]]) == {"6-clip-art", "7-bars"}
    assert set(seen["set"][seen["varied_shape"]]) == {"7-bars"}


def test_items_are_countable_at_224_and_inside_the_margin(seen):
    for row in seen.itertuples():
        assert row.at_224 == {row.count}, row.file
    assert seen["margin"].min() >= 19


def test_shapes_and_controlled_totals_hold_as_drawn(seen):
    for row in seen[seen["level"] != ""].itertuples():
        total = CONTROLLED[row.set[0]]
        assert row.items["shape"].tolist() == [row.shape] * row.count, row.file
        assert row.items[total].sum() == pytest.approx(TOTALS["guide"][total][int(row.level) - 1], rel=0.005), row.file
    assert seen.groupby("set")["shape"].nunique().tolist()[:4] == [1, 1, 3, 3]


def test_the_papers_levels_are_an_option(task):
    for display in displays():
        if display.set.controls and display.count in (1, 9) and display.level in (0, 4):
            items = items_in(display.draw(task.settings(levels="paper")))
            total = CONTROLLED[display.set.name[0]]
            drawn = items["area"].sum() if total == "area" else ROUNDNESS[display.shape] * np.sqrt(items["area"]).sum()
            assert len(items) == display.count
            assert drawn == pytest.approx(TOTALS["paper"][total][display.level], rel=0.02)


def test_set_5_gives_each_item_its_own_shape_and_area(seen):
    rows = seen[seen["set"] == "5-anything-goes"]
    assert [len(items) for items in rows["items"]] == rows["count"].tolist()
    areas = np.concatenate(rows["items"].tolist())["area"]
    assert np.quantile(np.log(areas), [0, 0.25, 0.5, 0.75, 1]) == pytest.approx(np.linspace(4.745, 8.553, 5), abs=0.2)
    assert min(len(set(items["shape"])) for items in rows["items"][rows["count"] == 9]) > 1


def bars_in(image):
    """The area, aspect ratio and angle of each separate item, from the second moments of its ink."""
    ink = 1 - np.asarray(image) / 255
    labels, _ = ndimage.label(ink > 0, TOUCHING)
    bars = []
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        weights = ink[box] * (labels[box] == label)
        moments = np.cov(np.indices(weights.shape).reshape(2, -1), aweights=weights.ravel(), ddof=0)
        (across, along), axes = np.linalg.eigh(moments - np.eye(2) / 12)  # Less a pixel's own spread.
        bars.append((weights.sum(), np.sqrt(along / across), np.arctan2(*axes[:, 1]) % np.pi))
    return np.array(bars).T


def test_bars_have_one_aspect_ratio_an_image_and_the_same_ratios_at_every_count(pool):
    typical_areas, angles = [], []
    for count, rows in pool.table[pool.table["varied_shape"]].groupby("count"):
        for row, expected in zip(rows.index, np.geomspace(1, 24, 30), strict=True):
            areas, ratios, own_angles = bars_in(pool.image(row))
            assert ratios == pytest.approx([expected] * count, rel=0.06)
            assert 300 / 1.35 * 0.98 < areas.min() <= areas.max() < 1200 * 1.35 * 1.02
            assert areas.max() / areas.min() < 1.35**2 * 1.02
            typical_areas.append(np.log(areas).mean())
            angles += own_angles.tolist() if expected > 2 else []
    assert np.quantile(typical_areas, [0.25, 0.5, 0.75]) == pytest.approx(np.log([424, 600, 849]), abs=0.12)
    assert np.quantile(angles, [0.25, 0.5, 0.75]) == pytest.approx(np.pi * np.array([0.25, 0.5, 0.75]), abs=0.15)


def test_two_items_do_not_always_span_the_same_box(seen):
    assert np.ptp(seen["width"][(seen["count"] == 2) & (seen["set"] == "1-equal-area")]) > 250


def test_items_that_cannot_fit_are_an_error():
    with pytest.raises(bench.BenchError, match="do not fit"):
        scatter([300, 300], np.random.default_rng(0))


def test_quick_is_a_subset_with_the_same_pixels(pool, quick_pool):
    rows = pool.table.assign(digest=list(pool.digests)).set_index("file").loc[quick_pool.table["file"]].reset_index()
    assert len(quick_pool) == len(pool) * 2 / 3
    assert rows.pop("digest").tolist() == list(quick_pool.digests)
    pd.testing.assert_frame_equal(rows, quick_pool.table)


def test_the_seed_changes_every_set(task):
    for display in displays()[100::135]:
        assert display.draw(task.settings(seed=1)).tobytes() != display.draw(task.settings()).tobytes()


def test_the_table_survives_json(pool):
    text = json.dumps(pool.table.to_dict("list"), allow_nan=False)
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(text)), pool.table)


def test_cues_agree_with_the_items(seen):
    for row in seen[seen["headline"]].itertuples():
        assert row.area == pytest.approx(row.items["area"].sum(), rel=0.005)
        assert row.item_area == pytest.approx(row.items["area"].mean(), rel=0.005)
        # The edge filter rounds each corner off by about a pixel.
        corners = sum({"circle": 0, "square": 4, "triangle": 3}[shape] for shape in row.items["shape"])
        assert row.perimeter == pytest.approx(
            row.items["circumference"].sum(), abs=1.5 * corners + 0.01 * row.perimeter
        )


@pytest.mark.parametrize(
    ("ground", "inks", "scale"),
    [("white", ("black", "black"), 1), ("grey", ("yellow", "#303030"), 1), ("black", ("white", "white"), 2)],
)
def test_cues_do_not_depend_on_colours_or_resolution(ground, inks, scale):
    image = Image.new("RGB", (720 * scale, 400 * scale), ground)
    for left, ink in zip((100, 500), inks, strict=True):
        box = (left * scale, 100 * scale, (left + 100) * scale - 1, 200 * scale - 1)
        ImageDraw.Draw(image).rectangle(box, ink)
    found = measure_ink(image)
    assert found.area == pytest.approx(20_000, rel=0.01)
    assert found.perimeter == pytest.approx(800, rel=0.01)
    assert found.hull == pytest.approx(50_000, rel=0.01)
    assert found.pieces == 2
    assert found.coloured == (ground == "grey")
