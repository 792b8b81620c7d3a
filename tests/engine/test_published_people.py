"""Without `--human`, `--reference` and `--keep` choose among the people that ship with a task."""

import pytest

import bench
from bench_oddball.design import SHAPES
from bench_oddball.human import published

HARDER = [shape for shape in SHAPES if shape not in ("square", "rectangle")]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    bench.run("lowlevel", ["oddball", "gt"], quick=True, out=folder)
    return {"results": folder, "published": False}


@pytest.mark.parametrize("keep", [{}, {"shape": HARDER}])
def test_they_give_what_the_same_table_gives_as_a_labs(keep, stored, tmp_path):
    published().trials.drop(columns="correct").to_csv(table := tmp_path / "people.csv", index=False)
    (ours,) = bench.rescore("oddball", reference="Preschoolers", keep=keep, **stored)
    (labs,) = bench.rescore("oddball", human=table, reference="preschoolers", keep=keep, **stored)
    assert ours.measures["condition_r"] == labs.measures["condition_r"]
    assert ours.measures["condition_r"].n == (36 if keep else 44)
    assert ours.headline.value == pytest.approx(labs.headline.value, abs=0.005)
    assert ours.headline.reason == "against the published preschoolers"


def test_the_match_without_the_easiest_shapes_is_the_match_once_they_are_dropped(stored):
    (whole,) = bench.rescore("oddball", **stored)
    (dropped,) = bench.rescore("oddball", keep={"shape!": ["square", "rectangle"]}, **stored)
    for name, group in whole.people.groups.items():
        assert group.measures[whole.people.without.measure].value == pytest.approx(dropped.people.matches[name].value)
    assert whole.people.matches != dropped.people.matches


def test_a_studys_ceiling_is_not_given_for_a_part_of_its_trials(stored):
    (whole,), (part,) = (bench.rescore("oddball", keep=keep, **stored) for keep in ({}, {"display": "canonical"}))
    assert part.people.groups["adults"].ceiling is None
    assert part.people.groups["preschoolers"].ceiling == whole.people.groups["preschoolers"].ceiling


def test_naming_the_usual_reference_is_the_default_protocol(stored):
    assert bench.rescore("oddball", reference="adults", **stored)[0].protocol.human is None


def test_gts_published_groups_can_be_the_reference(stored):
    (result,) = bench.rescore("gt", reference="mundurucu", **stored)
    assert result.headline.value == pytest.approx((result.measures["accuracy"].value - 1 / 6) / (0.6534 - 1 / 6))


def test_the_terminal_never_calls_them_a_labs_people(stored, cli):
    done = cli("rescore", "-t", "oddball", "--reference", "baboons", "--results", stored["results"], "--out", "new")
    said = " ".join((done.out + done.err).split())
    assert "published people (the reference is baboons)" in said
    assert "lab's" not in said
    assert "your people" not in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-t oddball --reference toddlers", "Its groups are adults, "),
        ("-t oddball --keep shapes=kite", "no column 'shapes'. Did you mean shape?"),
        ("-t oddball --keep shape=circle", "no row whose shape is 'circle'. They have "),
        ("-t oddball --keep shape=kite --keep deviant=longer", "leaves 2 condition(s) of adults"),
        ("-t oddball --keep display=swapped --reference preschoolers", "leaves no row of preschoolers"),
        ("-t oddball --ignore shape", "Add --human"),
        ("-t gt --keep class=Topology --reference mundurucu", "cannot be the reference"),
        ("-t dmts --keep target=s01", "ships no table of people"),
        ("-t gt -t oddball --reference adults", "exactly one task"),
    ],
)
def test_a_wrong_choice_is_named_with_those_that_exist(options, cause, cli):
    done = cli("run", "-m", "pixels", "--quick", *options.split())
    assert done.status == 2
    assert cause in " ".join(done.err.split())
