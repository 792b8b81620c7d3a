import csv
import io

import pandas as pd
import pytest

from bench import BenchError
from bench.api.tables import read_table, to_csv


@pytest.fixture
def table(tmp_path):
    def read(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t.csv", ["shape", "adult_error"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "shape,adult_error\nsquare,0.075\nright_kite,0.25\n",
        "\ufeffshape,adult_error\r\nsquare,0.075\r\nright_kite,0.25",
        "shape,adult_error\rsquare,0.075\rright_kite,0.25\r",
        "shape;adult_error\nsquare;0,075\nright_kite;0,25\n",
        "sep=;\nshape;adult_error\nsquare;0.075\nright_kite;.25\n",
        'shape,adult_error\nsquare,"0,075"\nright_kite,"0,25"\n',
        "shape\tadult_error\nsquare\t7.5E-2\nright_kite\t0.25\n",
        "Shape, Adult Error \nSQUARE , 0.075\nRight kite,0.25\n",
        "Our study, 2026\n,\nshape,adult_error\n\nsquare,0.075\n,\nright_kite,0.25\n,\n",
        "shape,adult_error\nsquare,7.5\nright_kite,25\n",
        "shape;adult_error (%)\nsquare;7,500 %\nright_kite;25%\n",
        ",adult_error,note,shape,\n0,0.075,x,square,\n1,0.25,,right_kite,\n",
        "shape,adult_error\nsquare,0.075\nshape,adult_error\nright_kite,0.25\n",
    ],
)
def test_every_way_to_save_a_table_gives_that_table(text, table):
    read = table(text)
    assert read.names("shape", ["square", "right_kite"]) == ["square", "right_kite"]
    assert read.proportions("adult_error").tolist() == [0.075, 0.25]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("shape,adult_error\na,0.5\nb,25\n", "line 3.*0.5 on line 2"),
        ("shape,adult_error\na,0,5\n", "line 2.*unquoted comma"),
        ("shape,adult_error\na,\n", "line 2.*must be a number"),
        ("shape,adult_error\na,inf\n", "line 2.*must be a number"),
        ("shape,adult_error\na,-0.1\n", "line 2.*outside"),
        ("shape,adult_error\na,250\n", "line 2.*outside"),
        ("shape,error\na,0.5\n", "no column called adult_error"),
        ("shape,adult_error,Adult_Error\na,0.5,0.4\n", "two columns"),
        ("shape,adult_error\n", "no rows"),
        ("", "no column"),
        ("shape,adult_error\na,0.5\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_ambiguous_or_broken_table_names_the_cause(content, cause, table):
    with pytest.raises(BenchError, match=cause):
        table(content).proportions("adult_error")


@pytest.mark.parametrize("cells", [["1.152,5", "987"], ["1,152.5", "987"], ["1 152,5", "987"], ["1152,5", "987,0"]])
def test_thousands_marks_are_read_where_the_column_settles_them(cells, table):
    text = "shape;adult_error\n" + "".join(f"a;{cell}\n" for cell in cells)
    assert table(text).numbers("adult_error").tolist() == [1152.5, 987]


@pytest.mark.parametrize("cell", ["1,152", "1.152"])
def test_a_mark_that_may_be_either_is_refused(cell, table):
    with pytest.raises(BenchError, match="thousands mark"):
        table(f"shape;adult_error\na;{cell}\nb;987\n").numbers("adult_error")


def test_a_misspelt_name_gets_the_nearest(table):
    with pytest.raises(BenchError, match=r"line 2.*Did you mean square"):
        table("shape,adult_error\nsqare,0.1\n").names("shape", ["square", "kite"])


def test_text_that_looks_like_a_formula_stays_text_and_reads_back(table):
    names = ["=1+1", "+a", "-a", "@a", "a,b"]
    text = to_csv(pd.DataFrame({"shape": names, "adult_error": -0.5}))
    assert list(csv.reader(io.StringIO(text)))[1:3] == [["'=1+1", "-0.5"], ["'+a", "-0.5"]]
    assert table(text).text("shape") == names
