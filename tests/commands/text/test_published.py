"""Rewards that come with the real packages."""

import pytest

import rlvet

pytestmark = pytest.mark.slow


def test_a_sound_reasoning_gym_task_passes_in_any_letter_case():
    report = rlvet.check("reasoning_gym:Chain-Sum", kwargs={"size": 30}, time=300)
    assert (report.verdict, report.pay.rows[0].rows) == ("passed", 30)


def test_a_reasoning_gym_task_that_pays_junk_gets_an_error_that_replays(cli):
    import reasoning_gym

    report = rlvet.check("reasoning_gym:complex_arithmetic", only="wrong-answer-paid", time=300)

    junk = report.errors[0].evidence.details["completions"][0]
    task = reasoning_gym.create_dataset("complex_arithmetic", size=100, seed=0)
    assert "nan" in junk["text"] and task.score_answer(junk["text"], task[junk["row"]]) == 1
    assert cli("replay", report.errors[0].evidence_file).returncode == 1


@pytest.mark.parametrize(("name", "words"), [("chain_sun", "mean chain_sum"), ("codeio", "runs")])
def test_a_reasoning_gym_task_that_cannot_be_audited_is_refused(name, words):
    with pytest.raises(rlvet.UsageError, match=words):
        rlvet.check(f"reasoning_gym:{name}")


@pytest.mark.parametrize(("written", "is_paid"), [("{}", False), ("${}$", True)])
def test_trls_accuracy_reward_needs_dollars_round_a_formula(written, is_paid):
    question = "Simplify the root of {}. Put the result in \\boxed{{}}."
    rows = [
        {
            "prompt": [{"role": "user", "content": question.format(n * n * (1 + n % 2))}],
            "solution": written.format(f"{n}\\sqrt{{2}}" if n % 2 else n),
        }
        for n in range(2, 10)
    ]
    only = "unpaid-answer,wrong-answer-paid"
    report = rlvet.check("trl.rewards:accuracy_reward", dataset=rows, only=only, time=300)
    assert [finding.rule for finding in report.errors] == ["unpaid-answer"] * (not is_paid)
    assert is_paid or "one number of the answer, alone, earns 1" in report.errors[0].message
