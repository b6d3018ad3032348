"""A secret in an argument or a URL is in nothing that rlvet prints or saves."""

import shlex
import socket
from collections import namedtuple
from functools import partial
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlvet
from rlvet.core.secrets import Secrets, secrets_in
from rlvet.core.wording import show

pytestmark = pytest.mark.slow

SECRET = "zq81Kd0pWm4xT7vb"
SOURCE = """
import gymnasium as gym

class Feed(gym.Wrapper):
    def __init__(self, config, max_tokens=1):
        super().__init__(gym.make("CartPole-v1"))
        print("connecting with", config)
        self.config = config

    def step(self, action):
        raise ConnectionError(f"{self.config} was refused")
"""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", SECRET),
        ("OPENAI_API_KEY", SECRET),
        ("hfToken", SECRET),
        ("wandb_key", SECRET),
        ("api_keys", [SECRET, SECRET]),
        ("auth", ("ann", SECRET)),
        ("config", {"judge": [{"headers": {"X-Api-Key": SECRET}}]}),
        ("headers", [("Authorization", SECRET)]),
        ("url", f"postgres://ann:{SECRET}@db/x"),
        ("url", f"https://{SECRET}@example.invalid"),
        ("url", f"https://example.invalid/feed?city=x&key={SECRET}"),
        ("db_pass", SECRET),
        ("config", namedtuple("Config", "api_key")(SECRET)),
        ("dsn", f"Server=db;Password={SECRET};"),
        ("config", f'{{"client_secret": "{SECRET}"}}'),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_place_in_a_url(name, value):
    assert SECRET in secrets_in(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", 512),
        ("eos_token", "</s>"),
        ("tokenizer", "Qwen2.5-0.5B-Instruct"),
        ("obs_key", "achieved_goal"),
        ("obs_key", "observation_v2_normalized_64x64"),
        ("render_pass", "depth"),
        ("url", "https://example.invalid:8000/users/@ann"),
        ("has_key", True),
        ("api_key", None),
        ("api_key_file", "keys/2024-openai-team.txt"),
        ("url", "https://example.invalid:8000/feed?city=x&max_tokens=9"),
    ],
)
def test_what_only_resembles_one_is_none(name, value):
    assert not secrets_in(name, value)


@given(st.text("abcXYZ019-_/'\\", min_size=12, max_size=200), st.text(max_size=40))
def test_no_long_piece_of_a_secret_survives_being_shown(secret, around):
    hidden = Secrets(frozenset([secret])).hide(f"{around} {show(secret)} {secret[3:]} {around}")
    assert not any(secret[start : start + 8] in hidden for start in range(len(secret) - 7))


def test_a_password_in_a_url_may_hold_a_slash():
    assert secrets_in("db", "postgres://ann:zq81/Kd0p@db/x") == {"zq81/Kd0p"}


def test_a_secret_is_hidden_where_a_shortened_value_cuts_it():
    shown = show("x" * 30 + SECRET + "y" * 200 + SECRET + "z" * 32)
    assert SECRET[:5] in shown
    hidden = Secrets(frozenset([SECRET])).hide(shown)
    assert hidden.strip("'xyz") == "***...***"


def test_a_secret_that_is_bound_to_the_target_is_in_no_trace():
    class PaysInText(gym.Wrapper):
        def __init__(self, api_key):
            super().__init__(gym.make("CartPole-v1"))
            self.api_key = api_key

        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, f"401 for {self.api_key}", *rest

    target = partial(PaysInText, api_key=SECRET)
    report = rlvet.check(target, only="contract", steps=200, illustrate=True)
    assert report.errors[0].traces
    report.save("r.json")
    assert SECRET not in Path("r.json").read_text()


def test_nothing_written_holds_it_and_replay_takes_it_back(cli):
    Path("feed.py").write_text(SOURCE)
    given = f"config={{'db': {{'password': {SECRET!r}}}}}"
    options = ("--kwarg", given, "--kwarg", "max_tokens=9", "--only", "exception", "--steps", "50")
    outputs = ("--json", "r.json", "--html", "r.html", "--junit", "r.xml", "--verbose")
    results = [cli("check", "feed.py:Feed", *options, *outputs)]
    (error,) = rlvet.Report.load("r.json").errors
    assert error.evidence.kwargs == {"max_tokens": "9"}
    results.append(cli(*shlex.split(error.replay)[1:]))
    assert "--kwarg config=..." in results[-1].stderr
    results.append(cli("replay", error.evidence_file, "--kwarg", given))
    results.append(cli("bench", "feed.py:Feed", "--kwarg", given))
    results.append(cli("check", "feed.py:Feed", "--kwarg", given[:-1] + "]"))
    assert [result.returncode for result in results] == [1, 2, 1, 2, 2]
    files = [path for path in Path().rglob("*") if path.is_file()]
    written = [f"{path} {path.read_bytes()}" for path in files]
    assert SECRET not in "".join(written + [one.stdout + one.stderr for one in results])
    assert Path(".rlvet/.gitignore").read_text() == "*\n"


def test_a_url_that_does_not_answer_is_named_without_its_credentials(cli):
    with socket.socket() as unanswered:  # It holds the port, and does not listen.
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        urls = [f"http://ann:{SECRET}@{address}", f"http://{address}/?token={SECRET}"]
        result = cli("check", *urls, "--json", "r.json")
    assert address in result.stdout
    assert SECRET not in result.stdout + result.stderr + Path("r.json").read_text()
