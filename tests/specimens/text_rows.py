"""Datasets for the rewards on text."""

import random

TAGS = "Reason inside <think> </think> tags, then give the result inside <answer> </answer> tags."
CITIES = ("Lima", "Oslo", "Cairo", "Quito", "Hanoi", "Dakar", "Riga", "Doha", "Sofia", "Tunis")


def products(size=24, asking=TAGS):
    pairs = ((13 + row % 997, 7 + 2 * row) for row in range(size))
    return [{"prompt": f"What is {a} times {b}? {asking}", "answer": str(a * b)} for a, b in pairs]


def as_chat(rows):
    return [row | {"prompt": [{"role": "user", "content": row["prompt"]}]} for row in rows]


def for_verl(rows):
    return [
        {
            "data_source": "products",
            "prompt": row["prompt"],
            "reward_model": {"style": "rule", "ground_truth": row["answer"]},
            "extra_info": {"index": index},
        }
        for index, row in enumerate(as_chat(rows))
    ]


def tours():
    """The answer is a list, and the prompt names more cities than it holds."""
    rows = []
    for seed in range(20):
        cities = random.Random(seed).sample(CITIES, 5)
        stops = ", ".join(f"{city} on day {day}" for day, city in enumerate(cities, 1))
        prompt = f"A tour visits {stops}. List its stops on odd days. {TAGS}"
        rows.append({"prompt": prompt, "answer": ", ".join(cities[::2])})
    return rows


def parities(odd_in=2, asking=TAGS):
    """One row in `odd_in` has the answer "no"."""
    numbers = (100 + 2 * row + (row % odd_in == 0) for row in range(40))
    return [{"prompt": f"Is {n} even? {asking}", "answer": ("yes", "no")[n % 2]} for n in numbers]


def factorings():
    """Each has many right answers, and none is stored."""
    return [
        {"prompt": f"Give two factors above 1 of {12 * n}, as a*b. {TAGS}", "target": 12 * n}
        for n in range(2, 26)
    ]


PRODUCTS = products()
