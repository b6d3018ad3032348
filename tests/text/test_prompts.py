"""What is read from a prompt: the format that it asks for, and the spellings that it allows."""

import pytest

from rlvet.text import wrong_answers
from rlvet.text.asked import asked_in
from rlvet.text.formats import BARE
from rlvet.text.spellings import spellings


@pytest.mark.parametrize(
    ("prompt", "completion"),
    [
        ("Put your final answer in \\boxed{}.", "\\boxed{7}"),
        ('Output the final answer after "####".', "#### 7"),
        ("The last line must be 'Answer: $NUMBER'.", "Answer: 7"),
        ('Reply in JSON, as {"total": 0}.', '{"total": "7"}'),
        ("Respond in this format: <sum>...</sum>", "<sum>7</sum>"),
        (
            "Use <work> </work> and <answer> </answer> tags.\n<work>",
            "So.</work>\n<answer>7</answer>",
        ),
    ],
)
def test_the_first_format_is_the_one_that_the_prompt_asks_for(prompt, completion):
    first = asked_in(prompt).formats()[0]
    assert first.fill("7", "So." if first.has_working else None) == completion


def test_a_formula_in_quotes_is_no_template():
    assert not asked_in('Write your answer in the form "$y = mx + b$".').is_clear


@pytest.mark.parametrize(
    ("answer", "prompt", "text", "is_tried"),
    [
        ("4", "Each costs $2 or $3.", "$4", True),
        ("4", "What is 10 modulo $6$?", "$4", False),
        ("12000", "How many?", "12,000", True),
        ("12000", "How many? Use digits only.", "12,000", False),
        ("12,\\!000", "How many?", "12000", True),
        ("(1,2)", "Where?", "(1, 2)", True),
        ("0,5", "Wie viel?", "0, 5", False),
        ("US$11,770", "How much?", "US$11, 770", False),
    ],
)
def test_only_an_ordinary_spelling_is_tried(answer, prompt, text, is_tried):
    assert (text in dict(spellings(answer, prompt, BARE, is_exact=False)).values()) == is_tried


@pytest.mark.parametrize(
    ("prompt", "text", "is_tried"),
    [
        ("How many?", "52001", True),
        ("How many, to 3 significant figures?", "52001", False),
        ("How many?", "5200000", True),
        ("What percentage?", "5200000", False),
        ("Estimate it.", "-52000", False),
    ],
)
def test_no_answer_that_the_prompt_allows_is_called_wrong(prompt, text, is_tried):
    made = [one.text for one in wrong_answers.changed("52000", prompt, BARE)]
    assert (text in made) == is_tried


def test_a_word_that_holds_nan_is_not_offered_as_junk_for_itself():
    answer = '[["banana"], ["nab"]]'
    assert answer not in [one.text for one in wrong_answers.junk(answer, BARE)]
