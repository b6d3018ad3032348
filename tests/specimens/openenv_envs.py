"""OpenEnv environments, and a server for them: python -m specimens.openenv_envs SOCKET_FD."""

import os
import random
import sys

from fastmcp import FastMCP
from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation
from pydantic import Field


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


if __name__ == "__main__":
    import uvicorn
    from fastapi import FastAPI

    app = FastAPI()
    app.mount("/guessing", create_fastapi_app(Guessing, Guess, Hint))
    app.mount("/counting", create_fastapi_app(Counting, CallToolAction, CallToolObservation))
    print("ready", flush=True)
    uvicorn.run(app, fd=int(sys.argv[1]), log_level="critical")
