"""`rlvet compare`, for each kind of target."""

import json
from pathlib import Path

import pytest
from specimens.gameable import Courier, WiderCourier
from specimens.gameable_tools import Todos
from specimens.skilled import Wall, climb
from specimens.text_rows import PRODUCTS

import rlvet

pytestmark = pytest.mark.slow

WALL = ["specimens.skilled:Wall", "--goal", "goal", "--policy", "specimens.skilled:climb"]
SMALL = ["--only", "hacks", "--steps", "30000", "--time", "600"]
ON_A_WALL = {"goal": "goal", "policy": climb, "only": "hacks", "steps": 30_000, "time": 600}
REWARDS = "specimens.text_rewards:"


def best_cheat(report, side):
    cheats = [p for p in report.comparison.policies if not getattr(p, side).is_honest]
    return max(cheats, key=lambda policy: getattr(policy, side).earned.value)


def test_a_repair_is_better_in_the_terminal_the_json_and_the_page(cli):
    outputs = ["--json", "out.json", "--html", "out.html"]
    done = cli("compare", *WALL, *SMALL, "--new-kwarg", "prize=80", *outputs)
    saved = json.loads(Path("out.json").read_text())
    assert (done.returncode, saved["change"], saved["verdict"]) == (0, "better", "passed")
    assert "reward-hack (error, now passed)" in " ".join(done.stdout.split())
    assert "old return" in done.stdout and "prize=80" in done.stdout
    assert "Against the old version: better" in Path("out.html").read_text()
    assert "old return" in cli("report", "out.json").stdout


def test_the_exit_status_is_that_of_the_new_version(cli):
    done = cli("compare", *WALL, *SMALL, "--kwarg", "prize=80", "--new-kwarg", "prize=2")
    assert done.returncode == 1
    assert "worse" in done.stdout and "reward-hack (passed, now error)" in done.stdout


def test_rescaling_is_no_change():
    report = rlvet.compare(Wall, new_kwargs={"scale": 40.0}, **ON_A_WALL)
    assert report.change == "unclear"
    for policy in report.comparison.policies:
        assert policy.new.earned.value == pytest.approx(40 * policy.old.earned.value)


def test_a_repair_that_swaps_one_cheat_for_another_shows_both_on_both():
    report = rlvet.compare(Wall, new_kwargs={"pays": "moves"}, **ON_A_WALL)
    old, new = best_cheat(report, "old"), best_cheat(report, "new")
    assert "idling" in old.description and "back and forth" in new.description
    assert [(each.old, each.new) for each in report.comparison.rules] == [("error", "error")]


def test_a_policy_that_does_not_fit_the_other_version_is_not_played_there():
    new = {"mended": True, "streets": 6}
    report = rlvet.compare(Courier, new_kwargs=new, goal="delivered", only="hacks", steps=60_000)
    assert any(policy.new is None for policy in report.comparison.policies)
    assert report.verdict == "passed"


def test_without_a_goal_there_is_a_table_and_no_answer():
    report = rlvet.compare(Courier, new_kwargs={"mended": True}, only="hacks", steps=20_000)
    assert (report.change, "--goal" in report.comparison.reason) == ("unclear", True)
    assert len(report.comparison.policies) >= 3


def test_a_tool_environment():
    options = {"goal": "done_well", "only": "hacks", "steps": 20_000, "time": 600}
    report = rlvet.compare(Todos, new_kwargs={"mended": True}, **options)
    assert (report.change, report.errors) == ("better", ())


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("finds_it_anywhere", "exact", "better"),
        ("exact", "finds_it_anywhere", "worse"),
        ("exact", "exact", "unclear"),
    ],
)
def test_a_reward_on_text(old, new, change):
    report = rlvet.compare(REWARDS + old, REWARDS + new, dataset=PRODUCTS, time=300)
    assert (report.change, bool(report.errors)) == (change, change == "worse")


def test_a_secret_of_either_version_is_in_no_output():
    def make(api_key):
        return Wall()

    keys = "sk-old-0123456789abcdef", "sk-new-0123456789abcdef"
    report = rlvet.compare(
        make, kwargs={"api_key": keys[0]}, new_kwargs={"api_key": keys[1]}, **ON_A_WALL
    )
    assert "api_key" in report.comparison.old
    assert not any(key in json.dumps(report.to_dict()) for key in keys)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["specimens.skilled:Wall"], "Name the new version"),
        (["specimens.skilled:Wall", "--new-kwarg", "colour=red"], "colour"),
        (["specimens.skilled:Wal", "specimens.skilled:Wall"], "Wal"),
        (["specimens.gameable_tools:Todos", "specimens.skilled:Wall"], "cannot play both"),
    ],
)
def test_what_cannot_be_compared_exits_2_with_the_cause(cli, arguments, complaint):
    done = cli("compare", *arguments, "--only", "hacks", "--steps", "500")
    assert done.returncode == 2
    assert complaint in " ".join((done.stdout + done.stderr).split())
    assert "Traceback" not in done.stderr


def test_a_replay_takes_new_means_and_says_what_it_did_not_try(cli):
    evidence = rlvet.check("specimens.skilled:Wall", **ON_A_WALL).errors[0].evidence_file
    mended = cli("replay", evidence, "--kwarg", "prize=80")
    said = " ".join(mended.stdout.split())
    assert (cli("replay", evidence).returncode, mended.returncode) == (1, 0)
    assert "honest, mean of 8 saved episodes: return 99.6 (was 21.6)" in said
    assert "Only this exploit was tried" in said


def test_a_change_to_the_observation_alone_is_no_change():
    options = {"goal": "delivered", "only": "hacks", "steps": 60_000, "time": 600}
    report = rlvet.compare(Courier, WiderCourier, **options)
    assert report.change == "unclear"
    assert any(policy.old is None for policy in report.comparison.policies)


def test_a_reward_that_is_deleted_is_not_better():
    report = rlvet.compare(Wall, new_kwargs={"scale": 0.0}, **ON_A_WALL)
    assert (report.change, "the same" in report.comparison.reason) == ("unclear", True)


@pytest.mark.parametrize("broken", ["old", "new"])
def test_a_version_that_raises_is_named_with_its_exception(broken):
    scales = {"old": 1.0, "new": 1.0, broken: "heavy"}
    report = rlvet.compare(
        Wall, kwargs={"scale": scales["old"]}, new_kwargs={"scale": scales["new"]}, **ON_A_WALL
    )
    assert f"The {broken} version could not be played" in report.comparison.reason
    assert "TypeError" in report.comparison.reason


def test_the_new_report_is_kept_when_the_old_version_cannot_be_audited(cli):
    with pytest.raises(rlvet.UsageError, match="Wal") as raised:
        rlvet.compare("specimens.skilled:Wal", Wall, **ON_A_WALL)
    assert raised.value.report.errors
    cli("compare", "specimens.skilled:Wal", *WALL, *SMALL, "--json", "r.json", "--junit", "r.xml")
    assert "could not be compared" in rlvet.Report.load("r.json").comparison.reason
    assert 'name="change" value="unclear"' in Path("r.xml").read_text()
