"""Gives a test for each rule, all of which read one audit."""

import fcntl
import hashlib
import inspect
import json
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from rlvet.commands import api, options
from rlvet.commands.project.assignments import Assignment, assign
from rlvet.commands.project.running import carry_out
from rlvet.core.errors import UsageError, suggest
from rlvet.core.outcome import Outcome
from rlvet.pytest_plugin.collection import fail, surroundings, warn
from rlvet.report.cases import case_of
from rlvet.rules.registry import all_rules, incidental, select

_OPTIONS = (*list(inspect.signature(api.check).parameters)[1:], "strict")
_NOT_OFFERED = ("progress", "illustrate")


def collect_rules(metafunc: pytest.Metafunc, target: Any, given: dict[str, Any]) -> list[Any]:
    known = [name for name in _OPTIONS if name not in _NOT_OFFERED]
    for name in given:
        if name not in known:
            raise UsageError(f"rule_tests() has no option {name!r}.{suggest(name, known)}")
    project, here = surroundings(metafunc)
    assignments, cases = assign([target], given, project, here), []
    for assignment in assignments:
        audit = SharedAudit(assignment, f"{metafunc.definition.nodeid} {assignment.name}")
        prefix = f"{assignment.name}-" * (len(assignments) > 1)
        for rule in _rules_of(assignment):
            cases.append(pytest.param(partial(audit.test, rule), id=prefix + rule))
    return cases


def _rules_of(assignment: Assignment) -> list[str]:
    """Return every rule that the report may hold, so that no finding lacks a test."""
    ignore = assignment.options["ignore"]
    selected = select(options.names(assignment.options.get("only", ())), ignore)
    names = {rule.name for rule in (*selected, *incidental(selected, ignore))}
    names |= {result.rule for result in assignment.ignored}
    return [name for name in all_rules() if name in names]


class SharedAudit:
    """Runs whole when the first of its tests does, as rules also judge one another's play."""

    def __init__(self, assignment: Assignment, key: str) -> None:
        self._assignment, self._key = assignment, key
        self._result: tuple[Outcome, str] | None = None  # With the test that ran it.

    def test(self, rule: str, request: pytest.FixtureRequest) -> None:
        outcome, first_test = self._result = self._result or self._fetch(request)
        # One failure says why, and it is always among the tests selected.
        if outcome.problem and request.node.nodeid == first_test:
            fail(f"rlvet could not audit {outcome.name}: {outcome.problem}")
        if outcome.report is None:
            pytest.skip(f"The audit could not run. See {first_test}.")
        result = next((one for one in outcome.report.rules if one.rule == rule), None)
        if result is None:
            pytest.skip("It was not part of this audit, and nothing came up for it.")
        case = case_of(outcome.report, result, strict=self._assignment.strict)
        if case.result == "failed":
            fail(case.details)
        if case.result == "skipped":
            pytest.skip(case.headline)
        if case.result == "warned":
            warn(case.details, request)

    def _fetch(self, request: pytest.FixtureRequest) -> tuple[Outcome, str]:
        if not hasattr(request.config, "workerinput"):
            return self._run(request)
        # Under pytest-xdist, the first worker audits and the others wait to read its result.
        folder: Path = request.getfixturevalue("tmp_path_factory").getbasetemp().parent
        path = folder / f"rlvet-{hashlib.sha256(self._key.encode()).hexdigest()[:16]}.json"
        with path.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if text := file.read():
                saved, first_test = json.loads(text)
                return Outcome.from_dict(saved), first_test
            outcome, first_test = self._run(request)
            file.write(json.dumps([outcome.to_dict(), first_test]))
            return outcome, first_test

    def _run(self, request: pytest.FixtureRequest) -> tuple[Outcome, str]:
        outcome = carry_out(self._assignment, request.config.invocation_params.dir)
        if outcome.report and outcome.report.interrupted:
            raise KeyboardInterrupt
        return outcome, request.node.nodeid
