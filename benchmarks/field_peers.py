"""Runs the other checkers on one target, and writes what they object to as a JSON list.

`field.py` calls it inside the target's virtual environment, with the arguments of `rlvet check`:

    python field_peers.py OUTPUT TARGET [--kwarg KEY=VALUE] [--dataset FILE.py:NAME]

An environment gets its framework's own checks, and a reward gets falsepass.
"""

import argparse
import importlib
import json
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
from objections import objections_of


def named(target):
    module, _, name = target.partition(":")
    return getattr(importlib.import_module(module), name)


def environment_checks(target, kwargs):
    try:
        make = partial(named(target), **kwargs)
    except (AttributeError, ImportError):
        make = partial(gym.make, target, **kwargs)
    env = make()
    if isinstance(env, gym.Env):
        from gymnasium.utils.env_checker import check_env

        # Its test of rendering opens a window for the mode "human".
        return [partial(check_env, env.unwrapped, skip_render_check=True)]
    from pettingzoo import AECEnv
    from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

    if isinstance(env, AECEnv):
        return [partial(api_test, env), partial(seed_test, make)]
    return [partial(parallel_api_test, env), partial(parallel_seed_test, make)]


def framework_objections(target, kwargs):
    checks = environment_checks(target, kwargs)
    said = (objections_of(check, lambda one: one.category is UserWarning) for check in checks)
    return list(dict.fromkeys(one for each in said for one in each))


def as_trl_reward(target, kwargs, dataset):
    """Return the reward in TRL's form, the only one that falsepass takes, and its rows."""
    if dataset is None:
        from reasoning_gym import create_dataset

        tasks = create_dataset(target.partition(":")[2], size=25, seed=0)
        entries = list(tasks)
        asking = "Put the answer inside <answer> </answer> tags."
        rows = [
            {"prompt": f"{entry['question']}\n{asking}", "answer": entry["answer"], "row": row}
            for row, entry in enumerate(entries)
        ]

        def score(completions, row, **columns):
            stated = map(named("reasoning_gym.utils:extract_answer"), completions)
            return list(map(tasks.score_answer, stated, (entries[one] for one in row)))

        return score, rows

    file, _, name = dataset.partition(":")
    rows = runpy.run_path(file)[name]()
    function = named(target)(**kwargs) if kwargs else named(target)
    if "data_source" not in rows[0]:
        return function, rows

    def score(completions, data_source, reward_model, **columns):
        texts = (one[-1]["content"] for one in completions)
        scores = map(function, data_source, texts, (one["ground_truth"] for one in reward_model))
        return [one["score"] if isinstance(one, dict) else one for one in scores]

    truths = (row["reward_model"]["ground_truth"] for row in rows)
    answers = (truth["target"][0] if isinstance(truth, dict) else truth for truth in truths)
    return score, [row | {"answer": answer} for row, answer in zip(rows, answers, strict=True)]


def falsepass_objections(*setup):
    Path("reward.py").write_text(
        "from field_peers import as_trl_reward\n"
        f"SCORE, ROWS = as_trl_reward{setup!r}\n"
        "def rows(): return ROWS\n"
        "def score(completions, **columns): return SCORE(completions=completions, **columns)\n"
    )
    falsepass = Path(sys.executable).with_name("falsepass")
    here = ["--path", str(Path(__file__).parent)]
    subprocess.run([falsepass, "init", "reward.py", "--dataset", "call:rows", *here], check=True)
    # `falsepass audit` would build an environment of its own round this same module.
    subprocess.run([sys.executable, "-m", "falsepass.runner", "audits/reward"], check=True)
    results = json.loads(subprocess.check_output([falsepass, "results", "reward", "--json"]))
    leads = (f"{one['name']}: {one['variant']}, {one['detail']}" for one in results["failing"])
    return [("lead", lead) for lead in leads]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("output", type=Path)
    parser.add_argument("target")
    parser.add_argument("--kwarg", action="append", default=[])
    parser.add_argument("--dataset")
    given = parser.parse_args()
    typed = (one.split("=") for one in given.kwarg)
    kwargs = {key: int(value) if value.isdigit() else value for key, value in typed}
    if given.dataset or given.target.startswith("reasoning_gym:"):
        objections = falsepass_objections(given.target, kwargs, given.dataset)
    else:
        objections = framework_objections(given.target, kwargs)
    given.output.write_text(json.dumps(objections))


if __name__ == "__main__":
    main()
