import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image, ImageColor

import bench
from bench.report import colours
from bench.store.results import save_result
from fakes import result


@pytest.fixture
def layers(cli, cache, tmp_path):
    """Two models' curves on the toy task, stored out of order. Only one has its default features."""
    found = [result("a", "bars", 0.7)]
    for model, values in {"a": (0.5, 0.1, 0.3), "$b$ <i>": (0.2, 0.4, 0.6)}.items():
        for layer, depth, value in zip("xyz", (1.0, 0.25, 0.5), values, strict=True):
            found.append(result(model, "bars", value, setup={"layer": layer}, depth=depth))
    for each in found:
        save_result(tmp_path / "results", each, {})


def lines(figure):
    return {line.get_label(): line for ax in figure.axes for line in ax.lines}


@pytest.mark.usefixtures("layers")
def test_depth_curves_show_the_stored_values_and_intervals_in_order_of_depth():
    (figure,) = bench.plot("a", "bars", depth=True).values()
    np.testing.assert_allclose(lines(figure)["a"].get_xydata(), [[0.25, 0.1], [0.5, 0.3], [1, 0.5]])
    heights = [path.vertices[:, 1] for drawn in figure.axes[0].collections for path in drawn.get_paths()]
    assert sorted((round(y.min(), 2), round(y.max(), 2)) for y in heights) == [(0.08, 0.52), (0.68, 0.72)]


@pytest.mark.usefixtures("layers")
def test_each_format_has_the_width_asked_for_and_a_name_stays_text(cli, tmp_path):
    for kind in ("pdf", "svg", "png"):
        assert cli("plot", "-t", "bars", "-m", "a", "-m", "$b$ <i>", "--out", f"figures/f.{kind}").status == 0
    svg = ElementTree.parse(tmp_path / "figures/f.svg").getroot()
    assert "$b$ <i>" in [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]
    pdf = (tmp_path / "figures/f.pdf").read_bytes()
    widths = [
        float(svg.get("width").removesuffix("pt")) / 72,
        float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) / 72,
        Image.open(tmp_path / "figures/f.png").width / 600,
    ]
    assert widths == pytest.approx([89 / 25.4] * 3, abs=0.01)
    assert b"/Type3" not in pdf


@pytest.mark.usefixtures("layers")
def test_colours_follow_the_order_of_the_models_and_not_what_was_plotted_before():
    def colours_in(*models):
        (figure,) = bench.plot(models, "bars", depth=True).values()
        return [line.get_color() for label, line in lines(figure).items() if not label.startswith("_")]

    first = colours_in("a", "$b$ <i>")
    assert colours_in("$b$ <i>") == first[:1]
    assert colours_in("a", "$b$ <i>") == colours_in("$b$ <i>", "a") == first
    assert len(set(colours.in_order([f"model {place}" for place in range(12)]).values())) == 12


def test_on_a_board_models_that_meet_in_a_later_figure_have_colours_far_apart():
    figures = [list("abcdef"), list("ghijkl"), list("agfl"), list("bhek")]
    rgb = {name: np.array(ImageColor.getrgb(colour)) for name, colour in colours.for_figures(figures).items()}
    assert min(np.linalg.norm(rgb[a] - rgb[b]) for names in figures for a, b in combinations(names, 2)) > 80


@pytest.mark.live_board
@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize("width", [89, 183])
def test_every_label_is_legible_and_inside_the_figure(width):
    figures = bench.plot(["resnet18.a1_in1k", "resnet18.tv_in1k", "lowlevel"], width=width)
    assert len(figures) >= 8
    for caption, figure in figures.items():
        FigureCanvasAgg(figure).draw()
        drawn = figure.get_tightbbox()
        assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 7
        assert -0.02 < drawn.x0 < drawn.x1 < width / 25.4 + 0.02, caption


def test_further_figures_go_beside_the_first_but_never_over_a_file_of_the_users(cli, tmp_path):
    bench.run("lowlevel", "oddball", quick=True, out="results")
    call = ("plot", "-t", "oddball", "-m", "lowlevel", "--out=f.svg")
    assert [cli(*call).status for _ in range(2)] == [0, 0]
    second = (tmp_path / "f-2.svg").read_bytes()
    (tmp_path / "f-2.svg").write_text("mine")
    assert cli(*call).status == 2
    assert cli(*call, "--figure=2").status == 0
    assert (tmp_path / "f-2.svg").read_text() == "mine"
    assert (tmp_path / "f.svg").read_bytes() == second


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("-m lowlevl -t gt --out f.pdf", "Did you mean lowlevel"),
        ("-m lowlevel -t gt --out f.jpg", "ends in .pdf"),
        ("-m lowlevel -t bars --out f.pdf", "results on bars"),
        ("-m lowlevel -t gt --out f.pdf --depth", "--layer all"),
        ("-m lowlevel -t gt --out f.pdf --figure 9", "2. gt: Accuracy by concept"),
        ("-m lowlevel -t gt --out f.pdf --width 3.5", "millimetres"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause, cli):
    bench.run("lowlevel", "gt", quick=True, out="results")
    done = cli("plot", *call.split())
    assert done.status == 2, done.err
    assert cause in done.err, done.err


@pytest.mark.usefixtures("layers")
def test_a_sweep_at_another_size_is_a_curve_of_its_own_under_its_own_name(tmp_path):
    small = {"size": 96, "default_size": False}
    for model in ("a", "c"):
        for layer, depth in (("x", 0.5), ("y", 1.0)):
            save_result(
                tmp_path / "results", result(model, "bars", 0.9, setup=small | {"layer": layer}, depth=depth), {}
            )
    save_result(tmp_path / "results", result("c", "bars", 0.2), {})
    (figure,) = bench.plot(["a", "a (96 px)", "c"], "bars", depth=True).values()
    drawn = {label: list(line.get_ydata()) for label, line in lines(figure).items() if not label.startswith("_")}
    assert drawn == {"a": [0.1, 0.3, 0.5], "a (96 px)": [0.9, 0.9], "c (96 px)": [0.9, 0.9]}


@pytest.mark.usefixtures("layers")
def test_a_task_without_figures_gets_its_headlines_drawn():
    figure = list(bench.plot(["a", "a (layer y)"], "bars").values())[-1]
    intervals, points = figure.axes[0].collections
    assert points.get_offsets()[:, 0].tolist() == [0.7, 0.1]
    assert intervals.get_segments()[0][:, 0] == pytest.approx([0.68, 0.72])
