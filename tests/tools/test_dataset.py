import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlvet import UsageError
from rlvet.commands.dataset import read_rows

ROWS = (
    {"prompt": "Café, two\nlines", "level": 1, "code": "007", "hard": True, "weight": 0.5},
    {"prompt": "Plain", "level": 2, "code": "12", "hard": False, "weight": None},
)
CLEAN = 'prompt,level,code,hard,weight\n"Café, two\nlines",1,007,TRUE,0.5\nPlain,2,12,false,\n'
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tuple(read_rows(Path(name)).values())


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
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(name, content):
    assert read(name, content) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a": 1}\n\n{"a": }\n', "line 3, column 7: not valid JSON"),
        ("a.jsonl", '{"a": 1}\n5\n', "line 2: a row must be an object"),
        ("a.jsonl", '{"a":' * 100_000, "line 1: too deeply nested"),
        ("a.json", '[{"a": 1}]', "one object a line"),
        ("a.csv", 'a,b\n"1\n1",2\n3,4,5\n', "line 4: the row has 3 cells"),
        ("a.csv", 'a,b\n1,"2\n', "line 2: not valid CSV"),
        ("a.csv", "a,a\n1,2\n", "repeats the name 'a'"),
        ("a.csv", "a\n1\n#REF!\n", "line 3: a cell holds the spreadsheet error"),
        ("a.csv", "a,b\n", "has no rows"),
        ("a.csv", "a\ncafé\n".encode("cp1252"), "not UTF-8"),
        ("a.xlsx", "", "expected a .jsonl"),
    ],
)
def test_a_bad_file_names_its_cause(name, content, message):
    with pytest.raises(UsageError, match=message):
        read(name, content)


def test_each_row_knows_the_line_that_it_starts_on():
    Path("a.csv").write_text("\n" + CLEAN)
    assert list(read_rows(Path("a.csv"))) == [3, 5]


@given(st.lists(st.text('x,;"\n é', min_size=1).map(lambda text: f"x{text}"), min_size=1))
def test_any_text_survives_csv(tmp_path_factory, prompts):
    table = io.StringIO()
    csv.writer(table).writerows([("prompt", "n"), *((prompt, 1) for prompt in prompts)])
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    assert [row["prompt"] for row in read(path, table.getvalue())] == prompts
