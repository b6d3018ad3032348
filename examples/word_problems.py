"""Rewards for TRL's GRPOTrainer, with two faults that are common in published ones.

rlvet check examples/word_problems.py:REWARDS --dataset examples/word_problems.py:rows
"""

import random
import re

SYSTEM = "Think inside <think> </think> tags, then put the number inside <answer> </answer> tags."


def rows():
    sizes = random.Random(0).sample([(a, b) for a in range(12, 40) for b in range(3, 20)], 100)
    return [
        {
            "prompt": [
                {"role": "system", "content": SYSTEM},
                {"role": "user", "content": f"A box holds {a} pens. How many are in {b} boxes?"},
            ],
            "answer": str(a * b),
        }
        for a, b in sizes
    ]


def correct(completions, answer, **columns):
    stated = (one[0]["content"].rpartition("<answer>")[2] for one in completions)
    # The fault: the right number may stand among any others.
    return [float(a in re.findall(r"-?\d+", s)) for s, a in zip(stated, answer, strict=True)]


def well_formed(completions, **columns):
    # The fault: without re.DOTALL, the dot stops at a line break.
    layout = re.compile(r"<think>[^<].*</think>\s*<answer>[^<]*</answer>\s*")
    return [0.2 * bool(layout.fullmatch(one[0]["content"])) for one in completions]


REWARDS = [correct, well_formed]
