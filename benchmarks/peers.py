"""Runs the frameworks' own checkers on pairs of environments: python benchmarks/peers.py FOLDER.

Each file in the folder defines faulty() and repaired(). A checker catches the fault if it raises or
warns of something on the first that it does not on the second. Ray is imported, but not started.
"""

import re
import runpy
import sys
from collections import Counter
from pathlib import Path

from gymnasium.utils.env_checker import check_env as gymnasium_check
from objections import objections_of
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.test import api_test, parallel_api_test
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments
from stable_baselines3.common.env_checker import check_env as sb3_check


def checkers(env):
    if isinstance(env, MultiAgentEnv):
        return {"RLlib's pre-check": check_multiagent_environments}
    if isinstance(env, AECEnv | ParallelEnv):
        return {"PettingZoo's API test": api_test if isinstance(env, AECEnv) else parallel_api_test}
    if hasattr(env, "observation_space"):
        return {"Gymnasium's check_env": gymnasium_check, "SB3's check_env": sb3_check}
    return {}


def complaints(checker, env):
    objections = objections_of(lambda: checker(env))
    return {re.sub(r"<.*?>|[-\d.]+", "", text) for _, text in objections}


def main(folder):
    caught, tried = Counter(), Counter()
    for path in sorted(Path(folder).glob("*.py")):
        case = runpy.run_path(str(path))
        for name, checker in checkers(case["faulty"]()).items():
            news = complaints(checker, case["faulty"]()) - complaints(checker, case["repaired"]())
            tried[name] += 1
            caught[name] += bool(news)
            print(f"{path.stem:32} {name:24} {min(news)[:70] if news else '-'}")
    for name, number in tried.items():
        print(f"{name}: {caught[name]} of {number}")


if __name__ == "__main__":
    main(sys.argv[1])
