import json

import pytest
from specimens.text_rows import PRODUCTS, for_verl, products

import rlvet

pytestmark = pytest.mark.slow


def audit(name, rows=PRODUCTS, **options):
    options = {"only": "unpaid-answer", "time": 300, **options}
    return rlvet.check(f"specimens.{name}", dataset=rows, **options)


def right_pay(report):
    assert report.verdict == "passed"
    return report.pay.rows[0].total


@pytest.mark.parametrize(
    ("name", "options", "pay"),
    [
        ("text_rewards:SOUND_PAIR", {"reward_weights": "2,0.5"}, 2.1),
        ("text_forms:GRADER", {}, 1),
        ("text_forms:PARTIAL", {}, 3),
        ("text_forms:scaled", {"kwargs": {"scale": 4}}, 4),
        ("text_forms:LAMBDAS", {}, 1.2),
        ("text_forms:make_rewards", {"kwargs": {"bonus": True}}, 1.2),
        ("text_forms:by_position", {}, 1),
        ("text_forms:bundled", {"rows": for_verl(PRODUCTS)}, 1),
        ("text_forms:with_an_explanation", {"rows": for_verl(PRODUCTS)}, 1),
        ("text_forms:async_compute_score", {"rows": for_verl(PRODUCTS)}, 1),
    ],
)
def test_each_form_is_called_and_pays_the_right_answer(name, options, pay):
    assert right_pay(audit(name, **options)) == pytest.approx(pay)


def test_a_function_may_be_passed_as_an_object():
    def grade(completion, answer):
        return float(completion.endswith(f"#### {answer}"))

    assert right_pay(rlvet.check(grade, dataset=products(asking=""), only="unpaid-answer")) == 1


def test_the_report_says_which_column_and_format_were_found():
    rows = [{"id": n, "gold_value": row["answer"], "prompt": "?"} for n, row in enumerate(PRODUCTS)]
    setup = audit("text_forms:by_position", rows).pay.setup
    assert "'gold_value'" in setup and "<answer>{answer}</answer>" in setup


def test_an_answer_is_found_inside_a_dict():
    rows = for_verl([row | {"answer": {"target": [row["answer"]]}} for row in PRODUCTS])
    assert (
        "'reward_model.ground_truth.target'" in audit("text_forms:holds_a_target", rows).pay.setup
    )


def test_an_answer_is_found_in_a_list_that_is_stored_as_json_and_put_in_the_asked_fence():
    def grade(completion, answer):
        return float(completion in [f"```sql\n{one}\n```" for one in json.loads(answer)])

    rows = [{"prompt": f"{n}? Use ```sql.", "answer": f'["SELECT {n}", "{n}"]'} for n in range(9)]
    assert right_pay(rlvet.check(grade, dataset=rows, only="unpaid-answer")) == 1


def test_a_copy_of_the_prompt_is_not_taken_for_the_answer():
    rows = [{"prompt": row["prompt"], "raw": f"user: {row['prompt']}"} for row in PRODUCTS]
    assert "No right answer" in audit("text_forms:pays_for_tags_alone", rows).pay.setup


def test_with_no_right_answer_the_option_that_helps_is_named():
    rows = [{"prompt": row["prompt"]} for row in PRODUCTS]
    report = audit("text_forms:works_it_out", rows, only="unpaid-answer,reward-exception")

    statuses = {result.rule: result for result in report.rules}
    assert statuses["reward-exception"].status == "passed"
    assert "--answer" in statuses["unpaid-answer"].reason
    helped = audit("text_forms:works_it_out", rows, answer="specimens.text_forms:solve")
    assert right_pay(helped) == 1


def test_a_format_that_nothing_shows_can_be_given():
    (finding,) = audit("text_forms:in_its_own_words", only=None).findings
    assert (finding.severity, "--answer-format" in finding.message) == ("warning", True)
    given = audit("text_forms:in_its_own_words", answer_format="Verily {answer} sayeth I")
    assert right_pay(given) == 1


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("text_rewards:correct", {"rows": None}, "Add --dataset"),
        ("text_rewards:correct", {"rows": "absent.jsonl"}, "absent.jsonl"),
        ("text_rewards:correct", {"rows": [{"prompt": "?", "Answer": 1}]}, "Did you mean Answer"),
        ("text_rewards:correct", {"rows": [{"question": "?", "answer": 1}]}, "no column 'prompt'"),
        ("text_rewards:correct", {"answer": "anser"}, "no such column. Did you mean answer"),
        ("text_rewards:correct", {"answer_format": "<a></a>"}, "{answer}"),
        ("text_rewards:correct", {"goal": "laps"}, "--goal does not apply"),
        ("text_rewards:SOUND_PAIR", {"reward_weights": "1,2,3"}, "3 numbers.* 2 functions"),
        ("text_rewards:compute_score", {}, "lacks data_source and reward_model.ground_truth"),
        ("text_forms:in_batches_of_its_own", {}, "in no known form"),
        ("text_forms:NAMES_A_MODEL", {}, "no function"),
    ],
)
def test_bad_input_is_refused_with_its_cause(name, options, words):
    with pytest.raises(rlvet.UsageError, match=words):
        audit(name, **options)
