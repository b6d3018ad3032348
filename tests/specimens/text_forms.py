"""Rewards on text in each form that rlvet takes, and some that need more than this machine has."""

import functools
import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path

from specimens.text_rewards import correct, exact, number, stated, tagged


class Grader:
    def __call__(self, completions, answer, **columns):
        return correct(completions, answer)


def scaled(completions, answer, scale, **columns):
    return [scale * pay for pay in correct(completions, answer)]


def make_rewards(bonus=False):
    return [correct, tagged] if bonus else [correct]


def by_position(text, reference, /):
    return exact(text, reference)


def bundled(solution_str, ground_truth, format_score=0.0):
    return exact(solution_str, ground_truth) or format_score


def with_an_explanation(solution_str, ground_truth):
    return bool(exact(solution_str, ground_truth)), stated(solution_str)


async def async_compute_score(data_source, solution_str, ground_truth, extra_info):
    return exact(solution_str, ground_truth)


GRADER, PARTIAL = Grader(), functools.partial(scaled, scale=3)
LAMBDAS = [lambda completions, **columns: tagged(completions), lambda **given: correct(**given)]


def in_its_own_words(completion, answer):
    return float(completion.strip() == f"Verily {answer} sayeth I")


def works_it_out(completions, prompts, **columns):
    each = zip(completions, prompts, strict=True)
    return [float(number(one) == solve({"prompt": prompt})) for one, prompt in each]


def solve(row):
    _, _, a, _, b = row["prompt"].partition("?")[0].split()
    return int(a) * int(b)


def in_batches_of_its_own(solution_strs, ground_truths):
    return list(map(exact, solution_strs, ground_truths))


NAMES_A_MODEL = [correct, "org/reward-model"]


def slow(completion, answer):
    time.sleep(0.05)
    return exact(completion, answer)


def asks_a_judge(completions, answer, **columns):
    request = json.dumps({"completions": completions, "answer": answer}).encode()
    with urllib.request.urlopen(os.environ["JUDGE_URL"], request) as reply:
        return json.load(reply)


def hides_a_failed_request(completions, answer, **columns):
    try:
        return asks_a_judge(completions, answer)
    except OSError:
        return [0.0] * len(completions)


def runs_a_sandbox(completions, **columns):
    return [float(subprocess.run(["no-such-sandbox"]).returncode == 0) for _ in completions]


def keeps_a_diary(completion, answer):
    with Path("diary.txt").open("a", errors="replace") as diary:
        print(json.dumps(completion), file=diary)
    return float(stated(completion) == answer.lower())


def holds_a_target(solution_str, ground_truth):
    return float(any(target in stated(solution_str) for target in ground_truth["target"]))


def pays_for_tags_alone(completions, **columns):
    return [float("</answer>" in one) for one in completions]


def slow_on_a_tower(completions, answer, **columns):
    towers = sum("9**9" in one for one in completions)
    time.sleep(1.2 * towers**5)
    return correct(completions, answer)


def needs_a_key(completions, api_key, **columns):
    print("x" * 3000, api_key)
    raise ValueError(f"{api_key} was refused")


KEYED = [correct, functools.partial(needs_a_key, api_key="sk-" + "0123456789abcdef" * 2)]
