"""A matrix gives what its pairs give as rows, however it was saved, or else a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import bench
from bench.engine.registry import registry

NAMES = [f"{n}.png" for n in range(7)]
PLACES = np.random.default_rng(0).random(7) * 10
FULL = pd.DataFrame(np.abs(PLACES[:, None] - PLACES).round(2), NAMES, NAMES)
ABOVE = np.triu(np.ones((7, 7), dtype=bool), 1)
APART = 'matrix = "dissimilarity"\n'


def pairs(matrix=FULL):
    first, second = np.nonzero(ABOVE)
    return pd.DataFrame({"image_1": first, "image_2": second, "dissimilarity": matrix.to_numpy()[ABOVE]})


def changed(row, column, value):
    matrix = FULL.astype(object)
    matrix.iloc[row, column] = value
    return matrix


def read(folder):
    return registry().task(str(folder))


@pytest.fixture
def saved(study):
    def save(text, toml=APART):
        (path := study(pairs(), "similarity", toml, pictures=8) / "trials.csv").write_text(text, encoding="utf-8")
        return path.parent

    return save


@pytest.fixture
def plain(study):
    return read(study(pairs(), "similarity", name="plain", pictures=8)).data


@pytest.mark.parametrize(
    ("text", "toml"),
    [
        pytest.param(FULL.to_csv(), APART, id="full"),
        pytest.param((-FULL).to_csv(index_label="picture"), 'matrix = "similarity"', id="similarity"),
        pytest.param(FULL.where(ABOVE).to_csv(), APART, id="upper"),
        pytest.param(FULL.where(ABOVE.T).iloc[1:, :-1].to_csv(na_rep="NA"), APART, id="lower, cut to size"),
        pytest.param(FULL.where(ABOVE, 0).to_csv(), APART + 'missing = ["0"]', id="filled with zeros"),
        pytest.param(FULL.astype(object).mask(np.eye(7, dtype=bool), "-").to_csv(), APART, id="dashes"),
        pytest.param(FULL.iloc[::-1].rename(lambda name: name[0]).to_csv(), APART, id="rows in another order"),
        pytest.param(FULL.to_csv(index_label=False), APART, id="no corner"),
        pytest.param("\ufeffMeans\r\n\r\n" + FULL.to_csv(sep=";", decimal=",") + ";;;\r\n", APART, id="German Excel"),
    ],
)
def test_a_matrix_is_its_pairs(text, toml, saved, plain):
    assert read(saved(text, toml)).data == plain


def test_a_workbook_with_two_matrices_needs_its_sheet_named(saved, plain):
    folder = saved("", APART + 'table = "ratings.xlsx"')
    with pd.ExcelWriter(folder / "ratings.xlsx") as book:
        (FULL**2).to_excel(book, sheet_name="pilot")
        FULL.to_excel(book, sheet_name="main", startrow=2, startcol=1)
    with pytest.raises(bench.UsageError, match=r'sheet = "pilot" under \[keep\]'):
        read(folder)
    assert read(saved("", APART + 'table = "ratings.xlsx"\n[keep]\nsheet = "main"')).data == plain


@pytest.mark.parametrize(
    ("text", "toml", "cause"),
    [
        (FULL.to_csv(), "", 'looks like a matrix.* add matrix = "dissimilarity"'),
        (FULL.to_csv(), 'matrix = "similarity"', 'line 2: .* write matrix = "dissimilarity"'),
        (changed(4, 1, 99).to_csv(), APART, "line 6: the matrix's halves disagree.* 99 here, but .* on line 3"),
        (FULL.where(ABOVE, 0).to_csv(), APART, r'halves disagree.* add missing = \["0.0"\]'),
        (changed(4, 1, "x").to_csv(), APART, r'line 6: .* not .x.* add missing = \["x"\]'),
        (FULL.rename({"3.png": "Mean"}).to_csv(), APART, "line 5: 'Mean' is no picture"),
        (FULL.rename({"3.png": "2"}).to_csv(), APART, "line 5: '2' stands twice"),
        (FULL[:4].to_csv(), APART, "7 along the top and 4 down the side"),
        (FULL.to_csv(index=False), APART, "line 2: '0.0' is no picture"),
        (FULL.to_csv(decimal=",", quoting=3, escapechar=" "), APART, "line 2: more cells than the header"),
        (pairs().to_csv(index=False), APART, "no row that names|no picture|stands twice"),
        (FULL.to_csv(), APART + 'controls = ["size"]', "no columns for controls"),
    ],
)
def test_a_matrix_that_could_be_misread_is_refused(text, toml, cause, saved):
    with pytest.raises(bench.UsageError, match=cause):
        read(saved(text, toml))


def test_an_empty_pair_is_counted(saved):
    assert "1 pair(s) have no value, and are left out." in read(saved(changed(0, 1, "").where(ABOVE).to_csv())).notes


def test_a_matrix_for_each_person_serves_as_the_table_or_as_human(saved, study):
    people = [FULL**power for power in (1, 2, 3)]
    rows = pd.concat(pairs(matrix).assign(participant=n) for n, matrix in enumerate(people))
    (twin,) = bench.run("pixels", study(rows, "similarity", name="twin", pictures=8))
    (data := saved(FULL.to_csv()) / "data").mkdir()
    for n, matrix in enumerate(people):
        matrix.to_csv(data / f"{n}.csv")
    (later,) = bench.run("pixels", data.parent, human=data, columns={"participant": "file"})
    (own,) = bench.run("pixels", saved("", APART + 'table = "data/*.csv"\n[columns]\nparticipant = "file"'))
    assert own.people.groups["people"].participants == 3
    assert own.headline.value == later.headline.value == twin.headline.value
