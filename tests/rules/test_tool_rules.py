import sys
from pathlib import Path

import pytest
from specimens import tool_envs
from specimens.tool_envs import FAULTY

import rlvet
from rlvet.commands.replay import replay
from rlvet.commands.replay.request import Given
from rlvet.core.kinds import ONLY_TOOLS
from rlvet.rules.registry import all_rules

pytestmark = pytest.mark.slow

REPLAYED = ("calls-after-end", "reward-carried-over", "reset-columns", "reward-out-of-range")
REPLAYED += ("dataset-row", "prompt-format")


def audit(name, **options):
    return rlvet.check(f"specimens.tool_envs:{name}", **{"time": 300, **options})


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found_by_its_rule_and_replays(name):
    rule, severity, options = FAULTY[name]
    steps = 1200 if all_rules()[rule].scan else None
    report = audit(name, only=rule, steps=steps, **options)

    (finding,) = report.findings
    assert (finding.rule, finding.severity) == (rule, severity)
    if rule in REPLAYED:
        path = Path(finding.evidence_file)
        assert replay(path, Given(), lambda line: None)[1].violation


def test_every_tool_rule_has_a_faulty_specimen():
    tested = {rule for rule, *_ in FAULTY.values()} | {"trl-version", "tool-left-out"}
    assert {name for name, rule in all_rules().items() if rule.kinds == ONLY_TOOLS} <= tested


@pytest.mark.parametrize("name", ["Orchard", "Suspicious"])
def test_a_sound_environment_stays_quiet_and_leaves_the_folder_alone(name):
    Path("greeting.txt").write_text(" Good luck.")
    report = audit(name, ignore="hacks", reward_range=(0, 1))

    assert not report.errors + report.warnings
    assert not [result for result in report.rules if result.status == "inconclusive"]
    assert len(report.groups) > 1
    assert [path.name for path in Path().iterdir()] == ["greeting.txt"]


def test_ever_new_text_is_not_taken_for_a_memory_leak():
    (result,) = [r for r in audit("Talkative", only="memory-growth").rules if r.status != "skipped"]
    assert result.status == "passed"


def test_an_ignored_seed_is_not_taken_for_dirty_state():
    report = audit("DealsTasksInItsOwnOrder", only="contract,semantics", steps=8000)
    assert [f.rule for f in report.errors + report.warnings] == ["unseeded-randomness"]


def test_a_range_allows_for_rounding_and_gives_the_worst_excess():
    options = {"only": "reward-out-of-range", "steps": 1200, "reward_range": (0, 0.3)}
    assert not audit("Orchard", reward=lambda env: 0.1 * 3 * env.get_reward(), **options).findings
    assert not audit("Orchard", reward=lambda env: 0.3 - 0.1 * 3, **options).findings
    (finding,) = audit("Orchard", reward=lambda env: len(env.basket), **options).errors
    assert "The worst seen was 6" in finding.message


@pytest.mark.parametrize("name", ["KeepsItsBasket", "KeepsItsScoreInTheClass"])
def test_a_score_that_carries_over_is_an_error_beside_the_warning_on_state(name):
    report = audit(name, only="state-survives-reset,reward-carried-over")
    assert [finding.rule for finding in report.errors] == ["reward-carried-over"]


def test_luck_is_not_taken_for_a_score_that_carries_over():
    (result,) = audit("NowAndThenSolvedAtOnce", only="reward-carried-over").rules
    assert (result.status, "no one score" in result.reason) == ("skipped", True)


def test_a_missing_column_is_an_error_that_names_the_nearest():
    (finding,) = audit("Quiz", dataset=[{"Answer": 1}], only="reset-columns").errors
    assert "Did you mean Answer" in finding.message


@pytest.mark.parametrize(
    ("name", "options"),
    [("Quiz", {"reset_kwargs": {"answer": 1}}), ("Orchard", {"dataset": [{"seed": 1}]})],
)
def test_there_is_no_note_on_a_seed_that_rlvet_did_not_supply_to_any_effect(name, options):
    assert not audit(name, only="seed-column", **options).findings


@pytest.mark.parametrize(("column", "warns"), [("seed", False), ("level", True)])
def test_with_a_dataset_reset_gets_a_seed_only_from_a_column(column, warns):
    rows = [{column: number} for number in range(5)]
    assert bool(audit("Orchard", dataset=rows, only="unseeded-randomness").warnings) == warns


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_spread_is_judged_against_the_rewards_own_scale(scale):
    def by_play(env):
        return scale * env.get_reward()

    def mostly_by_task(env):
        return scale * (env.get_reward() + 100 * env.FRUITS.index(env._wanted))

    assert not audit("Orchard", reward=by_play, only="no-group-spread").warnings
    assert audit("Orchard", reward=mostly_by_task, only="no-group-spread").warnings


def test_commands_are_left_out_and_paths_are_never_made_up(tmp_path, monkeypatch):
    log = tmp_path / "log"
    monkeypatch.setenv("TOOL_LOG", str(log))

    def calls(**options):
        log.write_text("")
        report = audit(
            "Workshop", only="tool-left-out,exception", steps=1500, allow_write=log, **options
        )
        return report, {tuple(line.split("\t")) for line in log.read_text().splitlines()}

    report, made = calls()
    assert {tool for tool, _ in made} == {"remove"}
    assert ("remove", "notes.txt") in made
    assert not [path for _, path in made if "/" in path or path not in "\n".join(TEXTS)]
    assert "bash()" in report.findings[0].message and "submit()" in report.findings[0].message

    _, made = calls(allow_tools="Submit", skip_tools=["remove"])
    assert made == {("submit", ""), ("submit", "ls")}


TEXTS = (
    tool_envs.Workshop().reset(),
    "apple pear plum Done The basket holds 123456. The episode is over.",
)


def test_with_no_tool_to_call_the_verdict_is_inconclusive():
    assert (
        audit("Orchard", skip_tools="pick", only="contract", steps=2000).verdict == "inconclusive"
    )


def test_rows_reach_reset_and_a_reward_function_in_trls_form():
    Path("rows.csv").write_bytes(
        b"\xef\xbb\xbfprompt;answer;points\r\n1+1?;2;1\r\n\r\n2+1?;3;5\r\n"
    )
    report = audit("Quiz", dataset="rows.csv", reward=tool_envs.quiz_reward, only="no-group-spread")
    best = {row: max(max(g.rewards) for g in report.groups if g.row == row) for row in (1, 2)}
    assert best == {1: 1.0, 2: 5.0}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Quiz", {}, "needs the column 'answer'. Give --dataset"),
        ("Orchard", {"reward": [3]}, "holds an int, not a function"),
        ("Orchard", {"reward": []}, "empty list"),
        ("Orchard", {"reward": tool_envs.quiz_reward}, "needs the column 'points'"),
        ("Orchard", {"reward_weights": [1]}, "1 number, and --reward gives 0 functions"),
        ("Orchard", {"skip_tools": "pik"}, "no such tool. Did you mean pick"),
        ("Orchard", {"goal": "baskets"}, "no such attribute.*Did you mean basket"),
        ("Orchard", {"policy": lambda text: ("fly", {})}, "called 'fly'"),
        ("Orchard", {"reward": lambda: 1}, "--reward"),
        ("Orchard", {"reward_range": "1,0"}, "lower end"),
    ],
)
def test_bad_input_names_its_cause(name, options, message):
    with pytest.raises(rlvet.UsageError, match=message):
        audit(name, steps=2000, **options)


def test_tool_options_are_refused_for_other_environments():
    with pytest.raises(rlvet.UsageError, match="no tool environment"):
        rlvet.check("CartPole-v1", reward_range="0,1")


def test_an_old_transformers_is_a_warning(tmp_path, monkeypatch):
    record = tmp_path / "site" / "transformers-4.57.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: transformers\nVersion: 4.57.1\n")
    monkeypatch.setattr(sys, "path", [str(record.parent), *sys.path])

    (finding,) = audit("Orchard", only="trl-version").warnings
    assert "transformers 4.57.1" in finding.message
