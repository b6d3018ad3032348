import json
import re
import subprocess
import sys

import pytest
from support.paths import ROOT, SAMPLES

from rlvet import UsageError
from rlvet.commands import parsing
from rlvet.commands.check.plan import default_steps, plan
from rlvet.commands.rules import reference_page
from rlvet.rollout.traits import EnvTraits
from rlvet.rules.registry import all_rules, select


def test_a_finding_in_the_terminal(cli):
    result = cli("check", "specimens.faulty:NoLampOnTopFloor", "--only", "exception")
    text = re.sub(
        r"\S*/specimens/faulty.py:\d+|\S*/specimens/bases.py:\d+", "FILE:LINE", result.stdout
    )
    text = re.sub(r"[0-9a-f]{8}\.json", "HASH.json", re.sub(r"[\d.]+ s,", "TIME,", text))
    assert text == (SAMPLES / "terminal.txt").read_text()


def test_the_json_has_the_promised_fields(cli):
    result = cli("check", "specimens.faulty:NoInfo", "--only", "info-type,hang", "--json", "-")
    report = json.loads(result.stdout)
    assert (result.returncode, report["format"], report["verdict"]) == (1, 2, "failed")
    assert {"rule", "family", "severity", "message", "evidence"} <= report["findings"][0].keys()
    assert {r["rule"]: r["status"] for r in report["rules"]} == {
        "hang": "passed",
        "info-type": "failed",
    }


def test_a_warning_fails_only_under_strict(cli):
    arguments = ("check", "specimens.faulty:OneInfoDict", "--only", "reused-info")
    assert (cli(*arguments).returncode, cli(*arguments, "--strict").returncode) == (0, 1)


def test_rules_are_listed_and_explained(cli):
    assert all(name in cli("rules").stdout for name in ("hang", "memory-growth"))
    assert "How to fix:" in cli("rules", "Memory_Growth").stdout
    assert cli("rules", "nonesuch").returncode == 2


def test_every_rule_documents_itself_and_the_reference_is_current():
    assert all(rule.summary and rule.why and rule.fix for rule in all_rules().values())
    assert (ROOT / "docs/rules.md").read_text() == reference_page(), "Run `make docs`."


def test_importing_rlvet_is_light_and_registers_its_environments():
    code = "import sys, rlvet; assert 'numpy' not in sys.modules\n"
    code += "import gymnasium; gymnasium.make('rlvet/Ring-v0')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("read", "typed", "meant"),
    [
        (parsing.steps, ["50000", "50,000", "50_000", "5e4", " 50K ", "0.05m"], 50_000),
        (parsing.memory, ["2GB", "2g", "2 gb", "2000MB", 2 * 10**9], 2 * 10**9),
        (parsing.memory, ["2GiB", "2048Mi"], 2**31),
        (lambda text: parsing.seconds(text, "--time"), ["90", "90s", "1.5m", "1.5 MIN"], 90),
        (parsing.names, ["a,b", "a, b,", "a;b", ["a", "b"], "a b"], ("a", "b")),
        (
            lambda text: parsing.keywords([text], ""),
            ["x=False", "x=false", " x = FALSE"],
            {"x": False},
        ),
        (lambda text: parsing.keywords([text], ""), ["x=a=b", "x='a=b'"], {"x": "a=b"}),
    ],
)
def test_options_as_people_type_them(read, typed, meant):
    assert [read(text) for text in typed] == [meant] * len(typed)


@pytest.mark.parametrize("text", ["1,5", "-3", "1.5", "nan", "", "1e99"])
def test_an_unclear_step_count_is_refused(text):
    with pytest.raises(UsageError, match="--steps"):
        parsing.steps(text)


@pytest.mark.parametrize("scale", [0.01, 0.3, 1, 10])
def test_a_plan_spends_its_budget(scale):
    rules = select((), (), all_rules())
    budget = int(scale * default_steps(rules, EnvTraits()))
    assert budget - 100 < sum(job.steps for job in plan(rules, budget, 0, EnvTraits())) <= budget
