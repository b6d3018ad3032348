"""Sound environments that look suspicious get no error."""

import pytest
from specimens import suspicious

import rlvet

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("target", suspicious.ALL, ids=lambda target: target.__name__)
def test_no_error(target):
    report = rlvet.check(target, only="contract,semantics", steps=6000, time=300)
    assert (report.errors, report.steps > 1000) == ((), True)
