import csv
import gzip
import io
import itertools
import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlvet import UsageError
from rlvet.commands.dataset.files import read_rows
from rlvet.commands.dataset.objects import rows_of

ROWS = (
    {"prompt": "Café, two\nlines", "level": 1, "hard": True, "weight": 0.5},
    {"prompt": "Plain", "level": 2, "hard": False, "weight": None},
)
CLEAN = 'prompt,level,hard,weight\n"Café, two\nlines",1,TRUE,0.5\nPlain,2,false,\n'
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
PARQUET = pandas.DataFrame(ROWS).to_parquet()
DEEP = "[" * 200 + "]" * 200


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tuple(read_rows(Path(name)))


def short(value):
    return value if isinstance(value, str) and len(value) < 30 and value.isprintable() else "..."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("A.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace(",", ";").replace("Café;", "Café,")),
        ("a.csv", CLEAN.replace(",", ";").replace("Café;", "Café,").replace("0.5", "0,5")),
        ("a.csv", "\n" + CLEAN + ",,,,\n\n"),
        ("a.csv", "sep=,\n" + CLEAN),
        ("a.tsv", CLEAN.replace(",", "\t").replace("Café\t", "Café,").encode("utf-16")),
        ("a.jsonl", LINES),
        ("a.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.jsonl", LINES.replace(', "weight": null', "")),
        ("a.csv", CLEAN.replace(",", ", ").replace(",  ", ", ")),
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", LINES.encode("utf-16")),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.parquet", PARQUET),
    ],
    ids=short,
)
def test_a_file_reads_the_same_however_it_was_saved(name, content):
    assert repr(read(name, content)) == repr(ROWS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a": 1}\n\n{"a": }\n', "line 3, column 7: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n5\n', "line 2: a row must be an object"),
        ("a.jsonl", '{"a":' * 100_000, "line 1: a value is nested over 100 deep"),
        ("a.jsonl", f'{{"a": 1}}\n{{"a": {DEEP}}}', "line 2: a value is nested over 100 deep"),
        ("a.json", f'[{{"a": 1}}, {{"a": {DEEP}}}]', "row 2: a value is nested over 100 deep"),
        ("a.json", '[{"a": 1},\n 5]', "row 2: a row must be an object"),
        ("a.json", '[{"a": 1},\n }', "line 2, column 2: not valid JSON"),
        ("a.json", '{\n"data": []\n}', "a list of rows"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], "not a whole gzip file"),
        ("a.parquet", PARQUET[:-9], "read as Parquet"),
        ("a.csv", "a,b\n1,2\n3,4,5\n", "row 2: it has more cells"),
        ("a.csv", "a,b\n3,4,5\n", "row 1: it has more cells"),
        ("a.csv", 'a,b\n1,"2\n', "EOF inside string"),
        ("a.csv", "a;b\n7;1,5\n1.200;2\n", "row 2, column 'a': 1.200 may mean 1200 or 1.2"),
        ("a.csv", "a;b\n-12.500;x\n", "may mean -12500 or -12.5"),
        ("a.csv", "a;b\n1,200;0.5\n", "1,200 may mean"),
        ("a.tsv", "a\tb\n1.200\t0,5\n", "1.200 may mean"),
        ("a.csv", "Tasks,\na,b\n1,2\n", "column 2: it has no name"),
        ("a.tsv", "a\tb\n1.200\t1.234,5\n", "1.200 may mean"),
        ("a.csv", "", "has no rows"),
        ("a.csv", "a,b\n", "has no rows"),
        ("a.csv", "a\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("a.xlsx", "", "expected a .jsonl"),
    ],
    ids=short,
)
def test_a_bad_file_names_its_cause(name, content, message):
    with pytest.raises(UsageError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    "table",
    ["a,b\n1.250,x\n", "a;b\n1,250;x\n", "a;b\n1.250;0.5\n", "a;b\n1.250;0,5\n0.5;1\n"],
)
def test_a_number_is_not_ambiguous_where_the_table_shows_its_decimal_mark(table):
    assert read("a.csv", table)[0]["a"] == 1.25


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ",code,gap,flag,absent,day\n0,007,1,true,NA,2024-01-01\n1,12,,,None,2024-01-02"),
        ("a.csv", 'a,a,sign,hex,big,text\n1,2,+2,0x1F,1e3, x\n3,4,-1,0x2,inf,"1,200"\n5'),
        ("a.jsonl", '{"n": 1, "day": "2024-01-01", "m": 1}\n{"n": 2.5, "m": "x", "new": [1, 0.5]}'),
        ("a.jsonl", '{"a": {"x": 1}, "b": {"x": 1}}\n{"a": {"x": 0.5}, "b": {"y": 0.5}}'),
        ("a.json", '[{"t": "2024-01-01T10:00:00+02:00", "n": 1}, {"t": null, "n": null}]'),
    ],
    ids=short,
)
def test_values_have_the_types_that_training_will_give_them(name, content, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    Dataset = pytest.importorskip("datasets").Dataset

    ours = read(name, content)
    load = Dataset.from_csv if name.endswith("csv") else Dataset.from_json
    assert repr(ours) == repr(tuple(load(name, cache_dir=tmp_path / "cache")))


def test_a_row_of_json_lines_knows_its_line():
    Path("a.jsonl").write_text("\n" + LINES)
    assert read_rows(Path("a.jsonl")).place_of(1) == "line 3"


def test_a_small_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("rlvet.commands.dataset.files.LARGEST_FILE", 2**20)
    with pytest.raises(UsageError, match="more than 1 MiB"):
        read("a.jsonl.gz", gzip.compress(b"{}\n" * 2**20))


def test_rows_too_large_to_hold_are_sampled_evenly(monkeypatch):
    monkeypatch.setattr("rlvet.core.rows._MOST_BYTES", 5000)
    rows = rows_of([{"n": number} for number in range(1000)])
    assert [row["n"] for row in rows] == list(range(0, 1000, 8))
    assert (rows.total, rows.place_of(1)) == (1000, "row 9")


def test_a_dataset_with_no_end_is_cut_and_says_so():
    rows = rows_of({"n": number} for number in itertools.count())
    assert (len(rows), rows.total) == (100_000, None)


def test_a_row_that_holds_itself_is_refused():
    row = {}
    row["left"] = row["right"] = row
    with pytest.raises(UsageError, match="row 1: a value is nested"):
        rows_of([row])


@given(st.lists(st.text('x,;"\n é', min_size=1).map(lambda text: f"x{text}"), min_size=1))
def test_any_text_survives_csv(tmp_path_factory, prompts):
    table = io.StringIO()
    csv.writer(table).writerows([("prompt", "n"), *((prompt, 1) for prompt in prompts)])
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    assert [row["prompt"] for row in read(path, table.getvalue())] == prompts
