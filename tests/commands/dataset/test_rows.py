"""Every row of a dataset is reset, wherever the dataset comes from."""

import os
import shutil
from itertools import islice, pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paths import SAMPLES

import rlvet
from rlvet.rules.contract.dataset_row import spread_order

pytestmark = pytest.mark.slow

SAVED_BY_THE_FIRST_RELEASE = SAMPLES / "evidence-format-1-dataset.json"
LOCKERS = '''
import time


class Lockers:
    def reset(self, number, seed=None, wait=0, **columns):
        if seed is not None and seed > 20_000 and number % 50 == 7:
            raise ValueError(f"Seed {seed} has no key for locker {number}.")
        time.sleep(wait) if wait else None
        return f"Open locker {number + 1}."

    def pull(self) -> str:
        """Pull the door."""
        return "It is open."

    def get_reward(self):
        return 0.0
'''
DATA = """
import os

ROWS = [{"number": 1}, {"number": 2}, {"number": os.getpid() == %d or None}]
SPLITS = {"train": ROWS, "test": ROWS}


def table():
    from datasets import Dataset

    return Dataset.from_list(ROWS)


def fails():
    return open("gone.jsonl")


def dies():
    os._exit(3)
"""


@pytest.fixture(autouse=True)
def project():
    Path("lockers.py").write_text(LOCKERS)
    Path("data.py").write_text(DATA % os.getpid())


def audit(dataset, **options):
    options = {"only": "dataset-row", "time": 300} | options
    return rlvet.check("lockers.py:Lockers", dataset=dataset, **options)


def result_of(report):
    return next(result for result in report.rules if result.rule == "dataset-row")


@given(st.integers(1, 3000))
def test_the_order_has_each_row_once_and_leaves_no_long_gap_at_any_time(number):
    assert sorted(spread_order(number)) == list(range(number))
    first = sorted([-1, *islice(spread_order(1000 * number), 100)])
    assert max(later - earlier for earlier, later in pairwise(first)) < 100 * number


def test_a_pass_says_that_every_row_was_reset():
    result = result_of(audit([{"number": number} for number in range(12_000)]))
    assert (result.status, result.reason) == ("passed", "reset() took all 12,000 rows.")


def test_rows_that_time_leaves_are_counted_and_not_passed():
    report = audit([{"number": 1, "wait": 0.01}] * 5000, time=2)
    assert (report.verdict, result_of(report).status) == ("inconclusive", "inconclusive")
    assert "of 5,000 rows" in result_of(report).reason
    assert "were left" in result_of(report).reason


def test_one_late_row_of_many_is_found_and_its_evidence_stays_small(cli):
    rows = [{"number": None if number == 17_000 else number} for number in range(1, 20_001)]
    (finding,) = audit(rows).errors
    assert "TypeError" in finding.message
    assert "row 17000 of the dataset" in finding.message
    assert Path(finding.evidence_file).stat().st_size < 5000
    assert cli("replay", finding.evidence_file).returncode == 1


@pytest.mark.parametrize("name", ["data.py:ROWS", "data:table"])
def test_a_named_dataset_is_loaded_in_a_worker_and_replays(name, cli):
    (finding,) = audit(name).errors
    assert f"row 3 of {name}" in finding.message
    assert cli("replay", finding.evidence_file).returncode == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data.py:ROW", "Did you mean ROWS"),
        ("data.py:SPLITS", "'train' and 'test'. Give one split"),
        ("data.py:os", "not a list of dicts"),
        ("data.py:fails", "Loading data.py:fails failed: FileNotFoundError"),
        ("data.py:dies", "Could not load data.py:dies.*exit status 3"),
    ],
)
def test_a_named_dataset_that_cannot_be_loaded_names_its_cause(name, message):
    with pytest.raises(rlvet.UsageError, match=message):
        audit(name)


def test_evidence_in_format_1_gets_the_seed_and_the_row_that_it_was_given(cli):
    Path("rows.jsonl").write_text("".join(f'{{"number": {n}}}\n' for n in range(12_345)))
    shutil.copy(SAVED_BY_THE_FIRST_RELEASE, "saved.json")
    finished = cli("replay", "saved.json")
    assert finished.returncode == 1
    assert "Seed 613307 has no key for locker 3307" in " ".join(finished.stdout.split())
    assert not audit("rows.jsonl", only="exception", steps=1000).errors
