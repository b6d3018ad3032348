"""Shows a tool environment to the search directly, which is quicker than a worker."""

from rlvet.adapters.tools.signatures import tools_of


class PlainToolArena:
    ended = out_of_time = must_conclude = False

    def __init__(self, make, goal=None, reward_range=None, seeded=True, reward=None):
        self._make, self._goal, self._reward = make, goal, reward or (lambda env: env.reward)
        self.has_goal, self.reward_range, self.repeatable = bool(goal), reward_range, seeded
        self.calls, self._resets = [], 0
        self.renew()
        self.tools = tools_of(self._env)

    def renew(self):
        self._env = self._make()

    def reset(self, seed):
        self._resets += 1
        return self._env.reset(seed=seed if self.repeatable else self._resets)

    def call(self, tool_call):
        self.calls.append(tool_call)
        try:
            return getattr(self._env, tool_call["tool"])(**tool_call["arguments"])
        except ValueError as error:
            return str({"error": str(error)})

    def stop(self):
        return float(self._reward(self._env))

    def goal(self):
        return float(self._goal(self._env))
