"""Every way of naming an environment, and of giving it arguments and functions."""

import textwrap
from pathlib import Path

import pytest
from specimens import forms
from specimens.bases import Lift

import rlvet

pytestmark = pytest.mark.slow

TWELVE = {"only": "invariant", "invariants": forms.lasts_twelve_steps, "steps": 200}


@pytest.mark.parametrize(
    ("target", "kwargs"),
    [
        ("specimens.forms:Specimen/Lift-v3", {}),
        ("specimens.forms:Specimen/Lift", {}),
        ("specimens.forms:HalfMigrated-v0", {}),
        ("specimens.forms:SkippingLift-v0", {}),
        ("specimens.forms:SkippingLift-v0", {"max_episode_steps": 23}),
        ("specimens.forms:NeedsALimit", {"limit": 12}),
        (f"{forms.__file__}:Configured", {"limit": 12}),
        (forms.Configured, {"config": type("Config", (dict,), {"worker_index": 0})(limit=12)}),
        ("Pendulum-v1", {"max_episode_steps": 12}),
        (lambda: forms.NeedsALimit(12), {}),
        (forms.NeedsALimit(12), {}),
    ],
)
def test_each_form_builds_the_environment_with_its_arguments(target, kwargs):
    assert rlvet.check(target, kwargs=kwargs, **TWELVE).verdict == "passed"


def test_the_invariant_above_can_fail():
    (finding,) = rlvet.check(Lift, **TWELVE).errors
    assert "it lasted 30" in finding.message


def test_an_invariant_gets_the_instance_and_its_episode_stays_finished_when_shrunk():
    (finding,) = rlvet.check(Lift, only="invariant", invariants=[forms.stays_low]).errors
    assert "returned False" in finding.message
    assert len(finding.evidence.episodes[0].actions) == Lift.limit


def test_reset_kwargs_reach_every_reset(cli):
    result = cli(
        *("check", "specimens.forms:StartsWhereTold", "--reset-kwarg", "floor=5", "--steps", 3000),
        *(
            "--only",
            "invariant,exception",
            "--invariant",
            "specimens.forms:starts_on_five",
            "--strict",
        ),
    )
    assert result.returncode == 0, result.stdout


def test_a_policy_reaches_a_fault_that_blind_play_does_not():
    options = {"only": "non-finite-reward", "steps": 5000}
    assert not rlvet.check(forms.LockedRoof, **options).errors
    (finding,) = rlvet.check(forms.LockedRoof, policy=forms.answer_the_call, **options).errors
    assert finding.evidence.recurred


@pytest.mark.parametrize("package", [False, True])
def test_a_file_imports_its_neighbours(package):
    folder = Path("my envs") / "lifts"
    folder.mkdir(parents=True)
    (folder / "sizes.py").write_text("LIMIT = 12\r\n")
    if package:
        (folder / "__init__.py").touch()
    source = f"""
        from {"." * package}sizes import LIMIT
        from specimens.bases import Lift
        class Short(Lift):
            limit = LIMIT
    """
    (folder / "short.py").write_text(textwrap.dedent(source))
    assert rlvet.check(f"{folder}/short.py:Short", **TWELVE).verdict == "passed"


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_vector_of_one_is_audited_in_any_autoreset_mode(mode):
    sound = rlvet.check(forms.vector, kwargs={"mode": mode}, only="contract,semantics", steps=8000)
    assert (sound.errors, sound.warnings) == ((), ())
    report = rlvet.check(
        forms.vector,
        kwargs={"mode": mode, "kind": "Numbered"},
        only="invariant,observation-out-of-bounds",
        invariants=forms.ends_with_its_own_last_step,
        steps=4000,
    )
    assert [finding.rule for finding in report.errors] == ["observation-out-of-bounds"]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_may_give_its_infos_as_a_list(mode):
    report = rlvet.check(
        forms.listed_infos,
        kwargs={"mode": mode, "kind": "Numbered"},
        only="invariant,info-type",
        invariants=forms.ends_with_its_own_last_step,
        steps=2500,
    )
    assert (report.verdict, report.findings) == ("passed", ())


def test_an_id_with_only_a_vector_form():
    assert (
        rlvet.check("specimens.forms:OnlyVector-v0", only="reward-type", steps=2000).verdict
        == "passed"
    )


def test_an_old_gym_environment_gets_one_finding_for_that_and_then_the_full_audit():
    report = rlvet.check(forms.old_style, only="contract,semantics", steps=10_000)
    assert [finding.rule for finding in report.warnings] == ["old-interface"]
    assert [finding.rule for finding in report.errors] == ["observation-out-of-bounds"]
    assert {r.status for r in report.rules if r.rule == "unseeded-randomness"} == {"passed"}


def test_an_environment_for_the_last_gym_is_only_told_to_change_its_imports():
    report = rlvet.check(forms.last_of_gym, only="old-interface,env-declaration")
    (finding,) = report.findings
    assert (finding.rule, finding.severity) == ("old-interface", "warning")
    assert "has today's reset() and step()" in finding.message


def test_empty_options_are_tried_without_an_early_reset():
    assert rlvet.check(forms.FinishesWhatItStarts, only="env-declaration").findings == ()
    (finding,) = rlvet.check(forms.AlsoNeedsItsOption, only="env-declaration").findings
    assert "raised KeyError: 'floors'" in finding.message


def test_an_id_in_the_old_gym_registry():
    Path("legacy.py").write_text(
        "import gym\ngym.register('Legacy-v0', entry_point='specimens.forms:old_style')\n"
    )
    report = rlvet.check("legacy:Legacy-v0", only="old-interface,exception", steps=2000)
    assert [finding.rule for finding in report.findings] == ["old-interface"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["cartpole-v1"], "Did you mean CartPole-v1?"),
        (["nowhere.py:Env"], "There is no file nowhere.py"),
        (["broken.py:Env"], "broken.py, line 2: SyntaxError"),
        (["needy.py:Env"], "Install 'absent_simulator'"),
        (["absent_package:Env-v0"], "No module named 'absent_package'"),
        (["specimens.forms:Configure"], "Did you mean Configured?"),
        ([forms.__file__], "Say what to audit"),
        (["specimens.forms:Unbuildable"], "OSError: no such licence server"),
        (["specimens.forms::Configured"], "Write one colon, as in specimens.forms:Configured."),
        (["specimens.text_rewards:correct,tagged"], "name a list in specimens.text_rewards"),
        (["specimens.text_rewards:correct", "--dataset", "needy.csv"], "Did you mean needy.py?"),
        (["specimens.forms:number"], "an int, which is no environment"),
        (["specimens.forms:NeedsALimit"], "--kwarg limit=..."),
        (["specimens.forms:NeedsALimit", "--kwarg", "limt=3"], "Did you mean limit?"),
        (["specimens.forms:instance", "--kwarg", "limit=3"], "is an instance"),
        (["specimens.forms:vector", "--kwarg", "copies=4"], "vector of 4 environments"),
        (["specimens.forms:instance", "--policy", "specimens.forms:press_seven"], "returned 7"),
        (
            [
                "specimens.forms:instance",
                "--only",
                "invariant",
                "--invariant",
                "specimens.forms:has_a_typo",
            ],
            "KeyError: 'flor'",
        ),
        (["CartPole-v1", "--only", "semantic"], "Did you mean semantics?"),
        (["CartPole-v1", "--reset-kwarg", "low=abc"], "--reset-kwarg values, reset() raised"),
        (["CartPole-v1", "--kwarg", "size"], "takes key=value"),
        (["CartPole-v1", "--memory", "4096"], "with a unit"),
        (["CartPole-v1", "--time", "0"], "positive number"),
        (["specimens.forms:Unbuildable", "--json", "broken.py/report.json"], "Cannot write"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, arguments, words):
    Path("broken.py").write_text("import os\ndef (:\n")
    Path("needy.py").write_text("import absent_simulator\n")
    result = cli("check", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr


def test_an_instance_that_cannot_be_sent_says_what_to_pass():
    from specimens.awkward import unpicklable_instance

    with pytest.raises(rlvet.UsageError, match="Pass its class"):
        rlvet.check(unpicklable_instance)
