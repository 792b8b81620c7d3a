import csv
import io

import openpyxl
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
        'shape,adult_error,note\nsquare,0.075,"two\nlines, really"\nright_kite,0.25,"x" \n',
        "shape,adult_error,note\nsquare,0.075,café\nright_kite,0.25,\n".encode("cp1252"),
        "shape\tadult_error\r\nsquare\t0.075\r\nright_kite\t0.25\r\n".encode("utf-16"),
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
        ('shape,adult_error,note\na,0.5,"open\nb,0.4,x\nc,0.3\n', "line 2: a quote is not closed"),
        ('shape,adult_error,note\na,0.5,x\nb,0.4,"2\nc,0.3,3"\n', "line 3: a quote is not closed"),
        ("shape,adult_errors\na,0.5\n", "add --column adult_error=adult_errors"),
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


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_one_sheet_that_has_the_table(tmp_path):
    rows = [[], ["Our study"], ["Shape", "Time"], ["square", 1.152], [], ["kite", 987]]
    read = read_table(workbook(tmp_path / "t.xlsx", notes=[["none"]], data=rows), ["shape", "time"])
    assert read.numbers("time").tolist() == [1.152, 987]
    assert read.cells.index.tolist() == [4, 6]
    with pytest.raises(BenchError, match="two sheets, pilot and data"):
        read_table(workbook(tmp_path / "t.xlsx", pilot=rows, data=rows), ["shape", "time"])
    (tmp_path / "t.xlsx").write_text("shape,time")
    with pytest.raises(BenchError, match="cannot be read as a workbook"):
        read_table(tmp_path / "t.xlsx", ["shape", "time"])


@pytest.fixture
def with_column(tmp_path):
    def read(title, cell="5", encoding="utf-8"):
        (tmp_path / "t.csv").write_text(f"shape,{title}\nsquare,{cell}\n", encoding=encoding)
        return read_table(tmp_path / "t.csv", ["shape"], ["baboon_error", "group", "age", "participant", "trials"])

    return read


@pytest.mark.parametrize(
    ("title", "meant"),
    [
        ("baboon_errors", "baboon_error"),
        ("Babon error", "baboon_error"),
        ("Age (months)", "age"),
        ("Age group", "group"),
    ],
)
def test_an_optional_column_that_is_nearly_right_is_never_passed_over(title, meant, with_column):
    with pytest.raises(BenchError, match=f"Did you mean {meant}"):
        with_column(title)


@pytest.mark.parametrize(
    ("title", "name"), [("Age (years)", "age"), ("Subject ID", "participant"), ("N trials", "trials")]
)
def test_usual_spellings_are_read_alike(title, name, with_column):
    assert with_column(title).text(name) == ["5"]


@pytest.mark.parametrize(("title", "cell"), [("trial", "5"), ("image", "a"), ("baboon_se", "5"), ("baboon_error", "")])
def test_other_columns_and_empty_ones_are_left_out(title, cell, with_column):
    assert list(with_column(title, cell).cells) == ["shape"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_accents_survive(encoding, with_column):
    assert with_column("group", "élèves à Köln", encoding).text("group") == ["élèves à Köln"]


@pytest.mark.parametrize(
    "odd", ["ÉLÈVES 2", "E\u0301le\u0300ves 2", "Élèves_2.", "Élèves 2.0", "Élèves\u200b 2\0", "É\uff4cèves  2"]
)
def test_a_name_typed_once_in_another_way_is_no_group_of_its_own(odd, tmp_path):
    (tmp_path / "t.csv").write_text(f"group\n{odd}\nÉlèves 2\nÉlèves 2\n<6\n>6\n", encoding="utf-8")
    assert read_table(tmp_path / "t.csv", ["group"]).labels("group") == ["Élèves 2"] * 3 + ["<6", ">6"]
