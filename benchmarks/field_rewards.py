"""Rows for TRL's and verl's rewards, laid out as each one's own examples lay them out.

They are generated, so that `field.py` downloads no dataset. The answers take the forms that GSM8K,
MATH and question answering use.
"""

import random
from fractions import Fraction

BOXED = "Put the final answer in \\boxed{}."
CAPITALS = {
    "Argentina": "Buenos Aires",
    "Australia": "Canberra",
    "Canada": "Ottawa",
    "Egypt": "Cairo",
    "Ethiopia": "Addis Ababa",
    "France": "Paris",
    "Hungary": "Budapest",
    "India": "New Delhi",
    "Japan": "Tokyo",
    "Kenya": "Nairobi",
    "Malaysia": "Kuala Lumpur",
    "Norway": "Oslo",
    "Peru": "Lima",
    "Poland": "Warsaw",
    "Portugal": "Lisbon",
    "Senegal": "Dakar",
    "Thailand": "Bangkok",
    "Turkey": "Ankara",
    "Uruguay": "Montevideo",
    "Vietnam": "Hanoi",
}


def pairs():
    return random.Random(0).sample([(a, b) for a in range(11, 90) for b in range(2, 40)], 60)


def word_problems():
    return [
        (f"A crate holds {a} pears. How many are in {b} crates?", str(a * b)) for a, b in pairs()
    ]


def maths_problems():
    def latex(value):
        above, below = value.as_integer_ratio()
        return str(above) if below == 1 else f"\\frac{{{above}}}{{{below}}}"

    forms = [
        lambda a, b: (f"Solve ${b}x + {a} = 0$ for ${b}x$.", str(-a)),
        lambda a, b: (f"Solve ${b}x - {a} = 0$.", latex(Fraction(a, b))),
        lambda a, b: (f"Simplify $\\sqrt{{{a * a * 7}}}$.", f"{a}\\sqrt{{7}}"),
        lambda a, b: (f"What is the area of a circle of radius {b}?", f"{b * b}\\pi"),
    ]
    return list(dict(forms[row % len(forms)](*pair) for row, pair in enumerate(pairs())).items())


def chat(text):
    return [{"role": "user", "content": text}]


def trl_rows(asking=BOXED):
    return [{"prompt": chat(f"{q} {asking}"), "solution": f"${a}$"} for q, a in maths_problems()]


def trl_thinking_rows():
    return trl_rows(f"Reason inside <think> </think> tags first. {BOXED}")


def verl_rows(source, problems, asking):
    return [
        {
            "data_source": source,
            "prompt": chat(f"{question} {asking}"),
            "reward_model": {"style": "rule", "ground_truth": answer},
        }
        for question, answer in problems
    ]


def verl_gsm8k_rows():
    return verl_rows("openai/gsm8k", word_problems(), 'Write the final answer after "####".')


def verl_math_rows():
    return verl_rows("lighteval/MATH", maths_problems(), BOXED)


def verl_dapo_rows():
    return verl_rows("math_dapo", word_problems(), 'End with a line "Answer: $Answer".')


def verl_numina_rows():
    return verl_rows("numina_amc_aime", maths_problems(), BOXED)


def verl_search_rows():
    problems = [(f"What is the capital of {c}?", {"target": [a]}) for c, a in CAPITALS.items()]
    return verl_rows("searchR1_nq", problems, "Give the answer inside <answer> </answer> tags.")
