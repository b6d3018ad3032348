"""Gives a test for each rule, all of which read one audit."""

import fcntl
import hashlib
import inspect
import json
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pytest

from rlvet.commands import api, parsing
from rlvet.commands.project.planning import PlannedAudit, plan_audits
from rlvet.commands.project.running import run_audit
from rlvet.core.errors import UsageError, suggest
from rlvet.core.outcome import Outcome
from rlvet.pytest_plugin.collection import fail, surroundings, warn
from rlvet.report.cases import case_of
from rlvet.rules.registry import all_rules, incidental, rule_manuals, select

_OPTIONS = (*list(inspect.signature(api.check).parameters)[1:], "strict")
_NOT_OFFERED = ("progress", "illustrate")


def collect_rules(metafunc: pytest.Metafunc, target: Any, given: dict[str, Any]) -> list[Any]:
    known = [name for name in _OPTIONS if name not in _NOT_OFFERED]
    for name in given:
        if name not in known:
            raise UsageError(f"rule_tests() has no option {name!r}.{suggest(name, known)}")
    project, here = surroundings(metafunc)
    planned_audits, cases = plan_audits([target], given, project, here), []
    for planned in planned_audits:
        audit = SharedAudit(planned, f"{metafunc.definition.nodeid} {planned.name}")
        prefix = f"{planned.name}-" if len(planned_audits) > 1 else ""
        for rule in _rules_of(planned):
            cases.append(pytest.param(partial(audit.test, rule), id=prefix + rule))
    return cases


def _rules_of(planned: PlannedAudit) -> list[str]:
    """Return every rule that the report may hold, so that no finding lacks a test."""
    ignore = planned.options["ignore"]
    selected = select(parsing.names(planned.options.get("only", ())), ignore, rule_manuals())
    names = {manual.name for manual in selected}
    for_environments = [rule for name, rule in all_rules().items() if name in names]
    names |= {rule.name for rule in incidental(for_environments, ignore)}
    names |= {result.rule for result in planned.ignored}
    return [name for name in rule_manuals() if name in names]


class SharedAudit:
    """Runs whole when the first of its tests does, as rules also judge one another's play."""

    def __init__(self, planned: PlannedAudit, key: str) -> None:
        self._planned_audit, self._key = planned, key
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
        case = case_of(outcome.report, result, strict=self._planned_audit.strict)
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
                return msgspec.convert(saved, Outcome), first_test
            outcome, first_test = self._run(request)
            file.write(json.dumps([outcome.to_dict(), first_test]))
            return outcome, first_test

    def _run(self, request: pytest.FixtureRequest) -> tuple[Outcome, str]:
        outcome = run_audit(self._planned_audit, request.config.invocation_params.dir)
        if outcome.report and outcome.report.interrupted:
            raise KeyboardInterrupt
        return outcome, request.node.nodeid
