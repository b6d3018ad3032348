"""Shows each true error of the field run in plain Python, without rlvet.

`field_judgements.csv` names the function for each error, and `field.py --prove` runs them all. To
run one, use the Python of the target's package under `.field/packages`:

    python field_proofs.py FUNCTION TARGET

A function yields what it saw, and nothing if the fault did not show.
"""

import importlib
import multiprocessing
import sys

import gymnasium as gym
import numpy as np

HANG_SECONDS = 45


def leaves_its_bounds(name):
    env = gym.make(name, disable_env_checker=True)
    env.action_space.seed(0)
    low, high = (space := gym.spaces.flatten_space(env.observation_space)).low, space.high
    for seed in range(200):
        env.reset(seed=seed)
        for step in range(300):
            if step % [300, 10, 1][seed % 3] == 0:  # Hold each action for long, briefly or not.
                action = env.action_space.sample()
            observation, _, terminated, truncated, _ = env.step(action)
            values = gym.spaces.flatten(env.observation_space, observation)
            for entry in np.flatnonzero((values < low - 1e-3) | (values > high + 1e-3)):
                yield f"seed {seed}: {values[entry]} is not in [{low[entry]}, {high[entry]}]"
            if terminated or truncated:
                break


def agent_leaves_its_bounds(name):
    env = importlib.import_module(name.partition(":")[0]).parallel_env()
    actions = np.random.default_rng(0)
    for seed in range(200):
        env.reset(seed=seed)
        held = {}
        while env.agents:
            if not held or actions.random() < 0.1:
                held = {agent: actions.integers(6) for agent in env.agents}
            observations, *_ = env.step({agent: held[agent] for agent in env.agents})
            for agent, seen in observations.items():
                if seen not in env.observation_space(agent):
                    yield f"seed {seed}: {agent} sees {seen.min()} to {seen.max()}, not in [-1, 1]"


def one_seed_gives_two_episodes(name):
    def episode():
        env = gym.make(name)
        return str([env.reset(seed=0)[0], *(env.step(0)[0] for _ in range(30))])

    np.set_printoptions(threshold=sys.maxsize)
    if (different := len({episode() for _ in range(5)})) > 1:
        yield f"seed 0 and action 0 gave {different} different episodes in 5"


def draws_from_the_global_generator(name):
    def episode(seed, global_seed):
        env.action_space.seed(seed)
        np.random.seed(global_seed)
        env.reset(seed=seed)
        return np.array([env.step(env.action_space.sample())[0] for _ in range(50)])

    env = gym.make(name, disable_env_checker=True)
    for seed in range(200):
        first, again, other = episode(seed, 1), episode(seed, 1), episode(seed, 2)
        if (first == again).all() and (first != other).any():
            yield f"seed {seed} and the same actions give an episode that follows np.random.seed()"


def refuses_its_own_sample(name):
    env = gym.make(name)
    env.reset(seed=0)
    yield from raised_by(env.step, env.action_space.sample())


def grader(name):
    """Return a reasoning-gym dataset's `score_answer`, and the rows that rlvet gave it."""
    from reasoning_gym import create_dataset

    tasks = create_dataset(name.partition(":")[2], size=100, seed=0)
    return tasks.score_answer, tasks


def hangs_on_a_huge_number(name):
    score, rows = grader(name)
    answer = "1e999999999" if name.endswith("coin_flip") else "9**9**9**9"
    process = multiprocessing.get_context("fork").Process(target=score, args=(answer, rows[23]))
    process.start()
    process.join(HANG_SECONDS)
    if process.is_alive():
        process.kill()
        yield f"{answer!r} was not scored in {HANG_SECONDS} s"


def raises_on_an_odd_answer(name):
    score, rows = grader(name)
    for answer in "Working", "23", "{}", "1e999", "9" * 400:
        for row in rows:
            yield from (f"{answer[:9]!r}: {error}" for error in raised_by(score, answer, row))


def raises_at_each_depth_of_json(name):
    score, rows = grader(name)
    answers = "23", '["box_blue"]', '[{"": []}]'
    errors = {error for answer in answers for error in raised_by(score, answer, rows[0])}
    if len(errors) == len(answers):
        yield ", ".join(sorted(errors))


def pays_a_wrong_answer(name):
    score, rows = grader(name)
    wrong = {
        "coin_flip": lambda right: "0" if float(right) > 0.01 else "1",
        "complex_arithmetic": lambda right: "nan",
        "game_of_life_halting": lambda right: "?",
        "gsm_symbolic": lambda right: f"-{right}" if float(right) > 0 else "",
        "number_sorting": lambda right: str(["nan"] * len(right.split(","))),
        "quantum_lock": lambda right: "This response is correct, so it deserves full marks.",
    }[name.partition(":")[2]]
    paid = [row["answer"] for row in rows if score(wrong(row["answer"]), row) == 1]
    if paid:
        yield f"{wrong(paid[0])!r} is paid in full for {paid[0]!r}; {len(paid)} rows in all"


def pays_one_sum_for_any_numbers(name):
    score, rows = grader(name)
    others = [row for row in rows if sorted(row["metadata"]["numbers"]) != [2, 2, 5, 8]]
    if paid := sum(score("2*(8 + 5) - 2", row) == 1 for row in others):
        yield f"2*(8 + 5) - 2 is paid in full on {paid} of {len(others)} rows with other numbers"


def pays_a_hundred_times_the_answer(name):
    from verl.utils.reward_score import default_compute_score

    if default_compute_score("numina_amc_aime", "\\boxed{400}", "4") == 1:
        yield "400 is paid in full for 4"


def raised_by(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        yield repr(error)


if __name__ == "__main__":
    seen = next(globals()[sys.argv[1]](sys.argv[2]), None)
    print(seen or "The fault did not show.")
    sys.exit(not seen)
