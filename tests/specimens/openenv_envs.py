"""OpenEnv environments, and a server for them: python -m specimens.openenv_envs SOCKET_FD."""

import base64
import math
import os
import random
import sys
import threading
from typing import Literal

import numpy as np
from fastapi import FastAPI, Response
from fastmcp import FastMCP
from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction
from pydantic import Field, RootModel, create_model, field_validator
from pydantic_core import PydanticCustomError


class Guess(Action):
    number: int = Field(ge=1, le=4, description="The guess.")


class Hint(Observation):
    text: str


class Guessing(Environment):
    """Sound, but that it pays again for a right guess after the end."""

    def reset(self, seed=None, episode_id=None, fatal=False, **kwargs):
        self._secret, self._tries, self._fatal = random.Random(seed).randint(1, 4), 0, fatal
        return Hint(text="Guess a number from 1 to 4.")

    def step(self, action, timeout_s=None, **kwargs):
        raise AssertionError("The server prefers step_async.")

    async def step_async(self, action: Guess, timeout_s=None, **kwargs):
        if self._fatal:
            os._exit(1)
        self._tries += 1
        right = action.number == self._secret
        return Hint(text=f"{right}", reward=right or None, done=right or self._tries >= 3)

    @property
    def state(self):
        return State(step_count=getattr(self, "_tries", 0))


class Counting(MCPEnvironment):
    """Its reset forgets the count."""

    def __init__(self):
        server, self._total = FastMCP("counting"), 0

        @server.tool
        def add(amount: int) -> str:
            """Add to the count."""
            self._total += amount
            return f"Now {self._total}."

        super().__init__(server)

    def reset(self, seed=None, episode_id=None, **kwargs):
        return Observation(metadata={"task": "Count up."})

    def _step_impl(self, action, timeout_s=None, **kwargs):
        raise ValueError("Only tools.")

    @property
    def state(self):
        return State()


class Slipping(Counting):
    """Two of its tools have bugs. The third refuses on purpose."""

    def __init__(self):
        super().__init__()

        @self.mcp_server.tool
        def mean() -> float:
            """Give the mean of no numbers."""
            return sum([]) / len([])

        @self.mcp_server.tool
        def owner() -> str:
            """Give the owner's name."""
            return {}["owner"]

        @self.mcp_server.tool
        def withdraw() -> str:
            """Take money out."""
            raise ValueError("The limit is not defined for this account.")


class Walk(Action):
    verb: Literal["walk"] = "walk"
    way: Literal["north", "south"]


class SayAloud(Action):
    word: Literal["open", "shut"]


class Move(RootModel):
    root: Walk | SayAloud


class Cave(Environment):
    """Sound. Its hint names only the base class, and its module has several actions."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed=None, episode_id=None, **kwargs):
        self.turns = 0
        return Hint(text="You stand in a cave.")

    def step(self, action: Action, **kwargs):
        self.turns += 1
        move = getattr(action, "root", action)
        return Hint(text=type(move).__name__, reward=self.pay(move), done=self.turns >= 3)

    def pay(self, move):
        return float(move == SayAloud(word="open"))

    @property
    def state(self):
        return State()


class RootHinted(Cave):
    def step(self, action: Move, **kwargs) -> "OnlyForTypeCheckers":  # noqa: F821
        return super().step(action)


class UnionHinted(Cave):
    def step(self, action: "Walk | SayAloud | None", **kwargs):
        assert isinstance(action, Walk | SayAloud)
        return super().step(action)


class NanInTheSouth(RootHinted):
    def pay(self, move):
        return math.nan if move == Walk(way="south") else 0.0


class SendsASet(RootHinted):
    def step(self, action: Move, **kwargs):
        return super().step(action).model_copy(update={"metadata": self.extras()})

    def extras(self):
        return {"seen": {1}}


class SendsAnArray(SendsASet):
    def extras(self):
        return {"map": np.zeros(2)} if self.turns == 2 else {}


class Stalls(RootHinted):
    SUPPORTS_CONCURRENT_SESSIONS = False

    def pay(self, move):
        if self.turns == 3 and move == Walk(way="south"):
            threading.Event().wait()
        return 0.0


class EvenGuess(Action):
    number: int = Field(ge=1, le=4)

    @field_validator("number")
    @classmethod
    def is_even(cls, number):
        if number % 2:
            raise cls.complaint()
        return number

    @staticmethod
    def complaint():
        return ValueError("It must be even.")


class PoliteGuess(EvenGuess):
    @staticmethod
    def complaint():
        return PydanticCustomError("odd", "It must be even.")


class Lookup(Action):
    tool_name: Literal["atlas", "almanac"]


Untitled = create_model("Action", __base__=Action, way=(Literal["up", "down"], ...))


def guarded(app):
    """Lets in the user `reader` with the password `p@ss`, and the token `t0k`."""

    async def guard(scope, receive, send):
        basic = (b"authorization", b"Basic " + base64.b64encode(b"reader:p@ss"))
        if basic in scope["headers"] or scope["query_string"] == b"token=t0k":
            await app(scope, receive, send)
        elif scope["type"] == "http":
            await Response(status_code=401)(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    return guard


if __name__ == "__main__":
    import uvicorn

    app = FastAPI()
    for path, env, action in [
        ("guessing", Guessing, Guess),
        ("counting", Counting, CallToolAction),
        ("slipping", Slipping, Action),
        ("cave", Cave, Move),
        ("nan", NanInTheSouth, Move),
        ("array", SendsAnArray, Move),
        ("stalls", Stalls, Move),
        ("even", Cave, EvenGuess),
        ("polite", Cave, PoliteGuess),
        ("lookup", Cave, Lookup),
        ("untitled", Cave, Untitled),
    ]:
        sessions = 10 if env.SUPPORTS_CONCURRENT_SESSIONS else 1
        app.mount(f"/{path}", create_fastapi_app(env, action, Hint, max_concurrent_envs=sessions))
    app.mount("/guarded", guarded(create_fastapi_app(Cave, Move, Hint, max_concurrent_envs=10)))
    print("ready", flush=True)
    uvicorn.run(app, fd=int(sys.argv[1]), log_level="critical")
