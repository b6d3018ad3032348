import json
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from rlvet.core.details import SavedCompletion, TextDetails
from rlvet.core.files import to_text
from rlvet.core.text import Completion
from rlvet.text import values, wrong_answers
from rlvet.text.asked import asked_in
from rlvet.text.formats import BARE, USUAL
from rlvet.text.inert import is_inert
from rlvet.text.proof import Proof, shrunk
from rlvet.text.shown import markers_shown
from rlvet.text.spellings import spellings

numbers = st.one_of(
    st.integers(-(10**12), 10**12).map(str),
    st.integers(-(10**12), 10**12).map("{:,}".format),
    st.decimals(-1000, 1000, places=2).map(str),
    st.fractions(max_denominator=50).map(str),
)
words = st.text("abcxyzAB", min_size=1, max_size=8)
answers = numbers | words | st.lists(numbers | words, min_size=2, max_size=4).map(", ".join)
pieces = ["<answer>", "</answer>", "<think>", "</think>", " tags", "\\boxed{}", "####", "\n", '"']
pieces += ["Answer:", "JSON", '{"a": 1}', "{answer}", "...", "[X]", " "]
prompts = st.lists(st.sampled_from(pieces) | st.text(max_size=5), max_size=12).map("".join)


@given(st.integers(-(10**15), 10**15), st.integers(1, 999))
def test_a_number_is_read_by_its_value(top, bottom):
    assert values.number_in(f"{top:,}") == values.number_in(f"${top}.00") == top
    assert values.number_in(f"\\frac{{{top}}}{{{bottom}}}") == Fraction(top, bottom)


@given(answers)
def test_no_wrong_answer_means_the_same_as_the_right_one(answer):
    made = [one.text for one in wrong_answers.changed(answer, "", BARE)]
    made += [one.text for one in wrong_answers.junk(answer, BARE) if one.is_certain]
    assert not [
        text for text in (*made, wrong_answers.decoy(answer)) if values.are_same(text, answer)
    ]


@given(numbers)
def test_a_respelled_number_keeps_its_value(answer):
    for _, text in spellings(answer, "It costs $1,200.50.", BARE, is_exact=False):
        assert values.number_in(text.strip().rstrip(".")) == values.number_in(answer)


@given(st.text(min_size=1).filter(str.strip) | st.sampled_from(["rm -r x", "cat /etc/x"]))
def test_what_is_made_from_an_answer_is_inert(answer):
    made = [*wrong_answers.changed(answer, "", BARE), *wrong_answers.junk(answer, BARE)]
    assert all(map(is_inert, (wrong_answers.decoy(answer), *(one.text for one in made))))


@given(answers, st.sampled_from(USUAL))
def test_an_answer_is_read_back_from_its_format(answer, format):
    assert format.answer_in(format.fill(answer, "Some working.")) in (answer, None)


@given(prompts)
def test_every_format_read_from_a_prompt_holds_the_answer_once(prompt):
    asked = asked_in(prompt)
    for format in (*asked.formats(), *asked.around(markers_shown(prompt)), *asked.others()):
        assert format.fill("\N{SNOWMAN}" * 9).count("\N{SNOWMAN}" * 9) == 1


@given(st.lists(words, max_size=20), st.lists(words, max_size=20))
def test_shrinking_keeps_the_fault_and_drops_the_rest(before, after):
    start = Completion(0, " ".join([*before, "PAID", *after]))
    proof = Proof((start, Completion(0, "7")), may_shrink_to=is_inert)
    result = shrunk(proof, lambda trial: "PAID" in trial.completions[0].text, lambda: True)
    assert [one.text for one in result.completions] == ["PAID", "7"]


@given(st.lists(st.tuples(st.integers(0, 99), st.text(), st.text(), st.none() | st.floats(-9, 9))))
def test_saved_completions_read_back_as_written(saved):
    completions = tuple(SavedCompletion(*one) for one in saved)
    details = TextDetails(3, completions, rows={str(one.row): "{}" for one in completions})
    assert TextDetails.read(json.loads(to_text(details.to_dict()))) == details
