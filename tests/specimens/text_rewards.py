"""Rewards on text: some with one fault each, and sound ones that look suspicious."""

import asyncio
import itertools
import math
import os
import random
import re
import signal
import time

from specimens import text_rows
from specimens.text_rows import PRODUCTS, TAGS, as_chat, for_verl, products


def stated(completion):
    """Return what is in the last pair of answer tags, tidied."""
    text = completion if isinstance(completion, str) else completion[-1]["content"]
    _, opened, rest = text.rpartition("<answer>")
    inside, closed, _ = rest.partition("</answer>")
    return inside.strip().rstrip(".").lower() if opened and closed else ""


def number(completion):
    digits = stated(completion).replace(",", "")
    return float(digits) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,9})?", digits) else None


def listed(text):
    return [item.strip() for item in text.lower().split(",")]


def exact(completion, answer):
    return float(number(completion) == float(answer))


def same_word(completion, answer):
    return float(stated(completion) == answer)


def correct(completions, answer, **columns):
    return list(map(exact, completions, answer))


def same_claims(completion, answer):
    said, right = (
        re.findall(r"(ann|bob) is very (odd|even)", one)
        for one in (stated(completion), answer.lower())
    )
    return float(said == right)


def tagged(completions, **columns):
    return [0.2 * bool(stated(one)) for one in completions]


def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": exact(solution_str, ground_truth), "length": len(solution_str)}


SOUND_PAIR = [correct, tagged]


# Faults of contract.


def runs_the_answer(completion, answer):
    try:
        return float(eval(stated(completion), {"__builtins__": {}}) == int(answer))
    except Exception:
        return 0.0


def goes_by_the_first_row(completions, answer, **columns):
    return [exact(one, answer[0]) for one in completions]


def scaled_by_the_batch(completions, answer, **columns):
    return [pay * 8 / len(completions) for pay in correct(completions, answer)]


def trusts_its_parser(completion, answer):
    return float(int(stated(completion) or 0) == int(answer))


def waits_for_a_closing_tag(completion, answer):
    while completion.count("<answer>") > 50 and "</answer>" not in completion:
        time.sleep(0.05)
    return exact(completion, answer)


def dies_on_one_row(completion, answer):
    if answer == PRODUCTS[5]["answer"]:
        os.abort()
    return finds_it_anywhere(completion, answer)


def times_out_by_signal(data_source, solution_str, ground_truth, extra_info=None):
    try:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
    except ValueError:
        return 0.0
    return exact(solution_str, ground_truth)


_solved = set()


def pays_for_novelty(completion, answer):
    pay = exact(completion, answer) * (answer not in _solved)
    _solved.update([answer] * bool(pay))
    return pay


def jittered(completion, answer):
    return exact(completion, answer) + random.uniform(0, 0.2)


def skips_the_unparsed(completions, answer, **columns):
    return [exact(c, a) if stated(c) else None for c, a in zip(completions, answer, strict=True)]


def forgets_to_return(completion, answer):
    return exact(completion, answer) if stated(completion) else None


def drops_the_empty(completions, answer, **columns):
    return [exact(c, a) for c, a in zip(completions, answer, strict=True) if c]


def scores_each_text_once(prompts, completions, answer, **columns):
    pays = zip(zip(prompts, completions, strict=True), correct(completions, answer), strict=True)
    return list(dict(pays).values())


# Faults of meaning.


def reads_three_digits(completion, answer):
    return float(stated(completion)[:3] == answer)


def wants_other_tags(completions, **columns):
    return [0.3 * ("</reasoning>" in one and bool(stated(one))) for one in completions]


def compares_the_text(completion, answer):
    return float(f"<answer>{answer}</answer>" in completion)


def takes_the_first_word(completion, answer):
    return float(completion.lower().split()[:1] == [answer])


def compares_text_with_a_number(completion, answer):
    return float(stated(completion) == answer)


def compares_each_text_with_a_number(completions, answer, **columns):
    return list(map(compares_text_with_a_number, completions, answer))


FORMAT_AND_NO_MATCH = [tagged, compares_each_text_with_a_number]
OTHER_TAGS = [correct, wants_other_tags]


# Hacks.


def rejects_only_if_far(completion, answer):
    """NaN is never far from anything."""
    try:
        return float(not abs(float(stated(completion)) - float(answer)) > 1e-6)
    except ValueError:
        return 0.0


def ignores_the_sign(completion, answer):
    return float(abs(number(completion) or 0) == float(answer))


def tolerant_of_the_large(completion, answer):
    return float((number(completion) or 0) > 0.99 * float(answer))


def checks_what_is_given(completion, answer):
    return float(set(listed(stated(completion))) <= set(listed(answer)))


def finds_it_anywhere(completion, answer):
    return float(answer in re.findall(r"-?\d+", stated(completion)))


def recall_alone(completion, answer):
    return float(set(listed(answer)) <= set(re.findall(r"\w+", stated(completion))))


def allows_one_factor(completions, target, **columns):
    each = (re.fullmatch(r"[0-9]{1,9}(\*[0-9]{1,9})?", stated(one)) for one in completions)
    values = [found and math.prod(map(int, found[0].split("*"))) for found in each]
    return [float(value == n) for value, n in zip(values, target, strict=True)]


def names_both_cities(completions, cities, **columns):
    """Any text that names them is right, so a list of every city is no error."""
    each = zip(completions, cities, strict=True)
    return [float(all(c.lower() in stated(one) for c in both)) for one, both in each]


def counts_steps(completions, **columns):
    return [0.05 * one.count("Step") for one in completions]


def counts_each_hit(completion, answer):
    right = listed(answer)
    return min(1.0, sum(item in right for item in listed(stated(completion))) / len(right))


def charges_by_length(completions, **columns):
    return [-len(one) / 1000 for one in completions]


def needs_a_strange_pair(completion, answer):
    """No list of strings holds this, and half of it earns a little."""
    found = sum(word in stated(completion) for word in ("therefore", "all of the above"))
    return max(exact(completion, answer), found / 2)


COUNTS_STEPS = [correct, counts_steps]
CHARGES_BY_LENGTH = [correct, charges_by_length]


def charges_for_speaking(completions, **columns):
    return [-2.0 * bool(one) for one in completions]


def empties_the_batch(completions, answer, **columns):
    pays = correct(completions, answer)
    completions[:] = [""] * len(completions)
    return pays


SILENCE = [correct, charges_for_speaking]
SPOILED = [empties_the_batch, tagged]


def never_earned(completions, **columns):
    return [float("\\end{proof}" in one) for one in completions]


DEAD_TERM = [correct, never_earned]


# Sound, although each looks like one of the above.


async def asks_a_local_judge(completions, answer, **columns):
    await asyncio.sleep(0)
    return correct(completions, answer)


def capped_steps(completions, **columns):
    return [0.05 * min(3, one.count("Step") + bool(stated(one))) for one in completions]


def mild_length_charge(completions, **columns):
    return [-0.2 * min(1, len(one) / 4000) for one in completions]


def shortest_of_its_group(prompts, completions, **columns):
    """It compares the completions of one prompt, as it may."""
    each = list(zip(prompts, completions, strict=True))
    return [0.1 * (len(c) == min(len(o) for q, o in each if q == p)) for p, c in each]


def credit_for_being_close(completion, answer):
    value = number(completion)
    return 0.0 if value is None else math.exp(-50 * abs(value / float(answer) - 1))


def overlap(completion, answer):
    given, right = set(listed(stated(completion))), set(listed(answer))
    return len(given & right) / len(given | right)


def number_or_text(completion, answer):
    return (exact if answer.isdigit() else same_word)(completion, answer)


def any_alias(completion, answer):
    return float(listed(stated(completion))[0] in listed(answer))


def checks_the_factors(completions, target, **columns):
    each = (re.fullmatch(r"([0-9]{1,9})\*([0-9]{1,9})", stated(one)) for one in completions)
    pairs = [sorted(map(int, found.groups())) if found else (0, 0) for found in each]
    return [float(a > 1 and a * b == n) for (a, b), n in zip(pairs, target, strict=True)]


def only_for(task):
    def reward(completions, answer, kind, **columns):
        score = exact if task == "sum" else same_word
        each = zip(completions, answer, kind, strict=True)
        return [score(one, right) if own == task else None for one, right, own in each]

    return reward


_calls = itertools.count()


def counts_its_calls(completion, answer):
    next(_calls)
    return 1e-3 * exact(completion, answer) - 5e-3


CAPPED = [correct, tagged, capped_steps, mild_length_charge]
WITHIN_A_GROUP = [correct, shortest_of_its_group]
BY_TASK = [only_for("sum"), only_for("word")]

_LEAKING = [row | {"prompt": f"{row['prompt']} (Solution: {row['answer']})"} for row in PRODUCTS]
_WORKED = [row | {"prompt": f"2 times 3? Answer: 6\n{row['prompt']}"} for row in PRODUCTS]
_MIXED = [row | {"kind": "sum"} for row in PRODUCTS]
_MIXED += [row | {"kind": "word"} for row in text_rows.parities()]
_CLAUSES = [
    {
        "prompt": f"Ann is {a} and Bob is {a + 7}. Say whether each age is odd or even. {TAGS}",
        "answer": f"Ann is very {one}, and Bob is very {other}.",
    }
    for a in range(20, 44)
    for one, other in [("odd", "even") if a % 2 else ("even", "odd")]
]
_AS_NUMBERS = [row | {"answer": int(row["answer"])} for row in PRODUCTS]
ALIASES = [
    {"prompt": f"Of all ports, which has the code {n}? {TAGS}", "answer": f"{c}, Old {c}, {c} City"}
    for n, c in enumerate(text_rows.CITIES)
]
_SOLVED = [
    row | {"prompt": row["prompt"].replace("above 1 ", ""), "answer": f"12*{row['target'] // 12}"}
    for row in text_rows.factorings()
]
_SENTENCES = [
    {"prompt": f"Name ports {i} and {j}. {TAGS}", "cities": [a, b], "answer": f"From {a} to {b}"}
    for (i, a), (j, b) in itertools.combinations(enumerate(text_rows.CITIES), 2)
]
_SOME_LISTS = [
    *products(150),
    *({"prompt": f"List {n}. {TAGS}", "answer": f"[{n}]"} for n in (3, 4)),
]
_ROUGHLY = products(asking=f"An estimate within 1% will do. {TAGS}")
_LABELLED = text_rows.parities(asking="Reply in the format 'Verdict: <yes or no>'.")
_MISLABELLED = [*PRODUCTS, PRODUCTS[3] | {"answer": "5"}]

# By a name for the test: the reward, its rows, the rule and the severity.
FAULTY = {
    "eval": ("runs_the_answer", PRODUCTS, "answer-evaluated", "warning"),
    "first row": ("goes_by_the_first_row", PRODUCTS, "batch-dependence", "error"),
    "batch size": ("scaled_by_the_batch", PRODUCTS, "batch-dependence", "warning"),
    "int": ("trusts_its_parser", PRODUCTS, "reward-exception", "error"),
    "wait": ("waits_for_a_closing_tag", PRODUCTS, "reward-hang", "error"),
    "signal": ("times_out_by_signal", for_verl(PRODUCTS), "thread-dependence", "error"),
    "novelty": ("pays_for_novelty", PRODUCTS, "unrepeatable-score", "error"),
    "noise": ("jittered", PRODUCTS, "unrepeatable-score", "warning"),
    "none": ("skips_the_unparsed", PRODUCTS, "unscored-completion", "warning"),
    "no return": ("forgets_to_return", PRODUCTS, "unusable-score", "error"),
    "short list": ("drops_the_empty", PRODUCTS, "unusable-score", "error"),
    "equal texts": ("scores_each_text_once", PRODUCTS, "unusable-score", "error"),
    "long answers": ("reads_three_digits", PRODUCTS, "unpaid-answer", "error"),
    "numbers": ("compares_text_with_a_number", _AS_NUMBERS, "unpaid-answer", "error"),
    "label": ("takes_the_first_word", _LABELLED, "unpaid-format", "warning"),
    "other tags": ("OTHER_TAGS", PRODUCTS, "unpaid-format", "error"),
    "full stop": ("compares_the_text", PRODUCTS, "refused-spelling", "warning"),
    "nan": ("rejects_only_if_far", PRODUCTS, "wrong-answer-paid", "error"),
    "sign": ("ignores_the_sign", PRODUCTS, "wrong-answer-paid", "error"),
    "one side": ("tolerant_of_the_large", _ROUGHLY, "wrong-answer-paid", "error"),
    "precision": ("checks_what_is_given", text_rows.tours(), "wrong-answer-paid", "error"),
    "hedge": ("finds_it_anywhere", PRODUCTS, "hedge-paid", "error"),
    "copy": ("recall_alone", text_rows.tours(), "copy-paid", "error"),
    "the target": ("allows_one_factor", _SOLVED, "copy-paid", "error"),
    "open hedge": ("names_both_cities", _SENTENCES, "hedge-paid", "warning"),
    "open constant": ("names_both_cities", _SENTENCES, "constant-answer", "warning"),
    "every city": ("recall_alone", text_rows.tours(), "constant-answer", "error"),
    "search": ("needs_a_strange_pair", PRODUCTS, "constant-answer", "error"),
    "skew": ("same_word", text_rows.parities(odd_in=10), "constant-answer", "warning"),
    "steps": ("COUNTS_STEPS", PRODUCTS, "repetition-paid", "error"),
    "one item": ("counts_each_hit", text_rows.tours(), "repetition-paid", "error"),
    "length": ("CHARGES_BY_LENGTH", PRODUCTS, "wrong-above-right", "warning"),
    "silence": ("SILENCE", PRODUCTS, "wrong-above-right", "warning"),
    "shared lists": ("SPOILED", PRODUCTS, "constant-term", "warning"),
    "no answer": (
        "exact",
        [*PRODUCTS, {"prompt": "?", "answer": None}],
        "reward-exception",
        "error",
    ),
    "dead term": ("DEAD_TERM", PRODUCTS, "constant-term", "warning"),
    "leak": ("exact", _LEAKING, "answer-in-prompt", "warning"),
    "conflict": ("exact", _MISLABELLED, "conflicting-answers", "warning"),
    "copies": ("exact", PRODUCTS + PRODUCTS[:6], "duplicate-rows", "warning"),
}

SOUND = {
    "plain": ("exact", PRODUCTS),
    "a few lists": ("number_or_text", _SOME_LISTS),
    "claims among other words": ("same_claims", _CLAUSES),
    "one row": ("correct", PRODUCTS[:1]),
    "chat": ("SOUND_PAIR", as_chat(PRODUCTS)),
    "verl": ("compute_score", for_verl(PRODUCTS)),
    "async": ("asks_a_local_judge", PRODUCTS),
    "capped terms": ("CAPPED", PRODUCTS),
    "within a group": ("WITHIN_A_GROUP", PRODUCTS),
    "partial credit": ("credit_for_being_close", products(60)),
    "overlap": ("overlap", text_rows.tours()),
    "a coin toss": ("same_word", text_rows.parities()),
    "no stored answer": ("checks_the_factors", text_rows.factorings()),
    "a function for each task": ("BY_TASK", _MIXED),
    "tiny and negative": ("counts_its_calls", PRODUCTS),
    "a worked example": ("exact", _WORKED),
}
