"""What to replay: a file's evidence, and what the user gives in place of its saved options."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rlvet.commands import literals, parsing
from rlvet.commands.saving import blanks, permission_words, replay_command
from rlvet.commands.tool_options import from_evidence
from rlvet.core.errors import UsageError
from rlvet.core.evidence import Evidence
from rlvet.core.secrets import secrets_in
from rlvet.core.target import ObjectRef, Permissions, Target
from rlvet.core.violation import Violation
from rlvet.core.wording import listing


@dataclass(frozen=True)
class Replayed:
    violation: Violation | None  # None if the fault is gone.
    remark: str = ""


@dataclass(frozen=True)
class Given:
    """What the user typed, which needs no further trust."""

    target: str | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    reset_kwargs: dict[str, Any] = field(default_factory=dict)
    goal: str | None = None
    policy: str | None = None
    reward: str | None = None
    action_class: str | None = None
    invariants: tuple[str, ...] = ()
    permissions: Permissions = field(default_factory=Permissions)
    trust: bool = False

    def options(self) -> list[tuple[str, str]]:
        """Return each flag that was given, with its value unless that is a secret."""
        named = [
            ("--target", self.target),
            ("--goal", self.goal),
            ("--policy", self.policy),
            ("--reward", self.reward),
            ("--action-class", self.action_class),
            *(("--invariant", text) for text in self.invariants),
        ]
        pairs = [(flag, "TARGET" if secrets_in("", text) else text) for flag, text in named if text]
        for flag, values in (("--kwarg", self.kwargs), ("--reset-kwarg", self.reset_kwargs)):
            for name, value in values.items():
                shown = None if secrets_in(name, value) else literals.to_text(value)
                pairs.append((flag, f"{name}={shown or '...'}"))
        return pairs

    def command(self, path: Path | str, *more: str) -> str:
        words = [word for pair in self.options() for word in pair]
        words += [*permission_words(self.permissions), *more]
        return replay_command(path, [*words, "--trust"] if self.trust else words)


def require_missing(path: Path, evidence: Evidence, given: Given) -> None:
    """Raise UsageError unless the user has given all that the evidence could not hold."""
    have = {flag for flag, _ in given.options()}
    have |= {f"--kwarg {name}" for name, value in given.kwargs.items() if value is not ...}
    have |= {f"--reset-kwarg {name}" for name, v in given.reset_kwargs.items() if v is not ...}
    if missing := [need for need in evidence.missing if need not in have]:
        filled = replace(
            given,
            kwargs={k: v for k, v in given.kwargs.items() if v is not ...},
            reset_kwargs={k: v for k, v in given.reset_kwargs.items() if v is not ...},
        )
        raise UsageError(
            f"Evidence keeps no secret, and no object that has no name to import, so it lacks "
            f"{listing(missing)}. Fill in:\n  {filled.command(path, *blanks(missing))}"
        )


def without_replaced(evidence: Evidence, given: Given) -> Evidence:
    """Return the evidence with only those saved options that will be used."""
    return replace(
        evidence,
        target="" if given.target else evidence.target,
        kwargs={k: v for k, v in evidence.kwargs.items() if k not in given.kwargs},
        reset_kwargs={
            k: v for k, v in evidence.reset_kwargs.items() if k not in given.reset_kwargs
        },
        goal=None if given.goal else evidence.goal,
        policy=None if given.policy else evidence.policy,
        reward=None if given.reward else evidence.reward,
        action_class=None if given.action_class else evidence.action_class,
        invariants=evidence.invariants
        if evidence.rule == "invariant" and not given.invariants
        else (),
    )


def arguments_in(path: Path, saved: dict[str, str]) -> dict[str, Any]:
    values = {}
    for name, text in saved.items():
        try:
            values[name] = literals.from_text(text)
        except ValueError:
            raise UsageError(
                f"In {path}, the argument {name} is no Python literal. Give it again with --kwarg "
                "or --reset-kwarg."
            ) from None
    return values


def target_of(path: Path, saved: Evidence, given: Given, directory: Path) -> Target:
    """`saved` has been through `without_replaced`."""
    goal, policy = given.goal or saved.goal, given.policy or saved.policy
    named = {"reward": given.reward or saved.reward}
    named["action_class"] = given.action_class or saved.action_class
    return Target(
        source=ObjectRef(given.target or saved.target),
        kwargs=arguments_in(path, saved.kwargs) | given.kwargs,
        reset_kwargs=arguments_in(path, saved.reset_kwargs) | given.reset_kwargs,
        invariants=tuple(map(ObjectRef, given.invariants or saved.invariants)),
        goal=ObjectRef(goal) if goal else None,
        policy=ObjectRef(policy) if policy else None,
        gamma=None if saved.gamma is None else parsing.gamma(saved.gamma),
        directory=str(directory),
        tools=from_evidence(replace(saved, **named), directory),  # type: ignore[arg-type]
        reward_weights=saved.reward_weights,
        permissions=given.permissions,
    )
