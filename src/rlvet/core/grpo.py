"""The options and the result of `rlvet grpo`."""

import statistics
from collections import Counter
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from rlvet.core.files import FORMAT
from rlvet.core.kinds import Kind
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.spread import deviation
from rlvet.core.violation import Severity

FAMILY = "grpo"
_SAVED_OF_A_FINDING = ("rule", "severity", "message", "fix")


@dataclass(frozen=True, slots=True)
class GrpoOptions:
    model: str  # A name on the Hugging Face Hub, or a folder.
    generations: int = 8
    prompts: int = 4
    max_completion_length: int = 512
    temperature: float = 1.0
    chat_template: str | None = None  # The name of one of TRL's, or a file.
    cpu: bool = False
    seed: int = 0
    prompt: str | None = None  # In place of each row's.


class Validity(StrEnum):
    """What became of an attempt to call a tool."""

    VALID = "valid"
    MALFORMED = "malformed"  # TRL could not parse it, and ended the rollout there.
    UNKNOWN_TOOL = "unknown tool"
    BAD_ARGUMENTS = "bad arguments"


@dataclass(frozen=True, slots=True)
class ToolCallAttempt:
    validity: Validity
    text: str


@dataclass(frozen=True, slots=True)
class Rollout:
    reward: float | None  # None if it was no finite number.
    attempts: tuple[ToolCallAttempt, ...]
    raised: int  # Calls in which the tool raised an exception.
    tokens: int  # Replies included, as they count against the limit.
    truncated: bool
    completion: str
    tokens_per_call: float | None = None  # With its reply. None if no reply reached the model.
    infinite: bool = False  # TRL leaves out None and NaN, but this spoils the whole group.


@dataclass(frozen=True, slots=True)
class RolloutGroup:
    """The rollouts of one prompt, which GRPO compares with each other."""

    row: int | None  # In the dataset, from 1.
    seed: int | None  # What rlvet passed to reset(), if the row had none.
    prompt_tokens: int
    seconds: float
    rollouts: tuple[Rollout, ...]

    @property
    def rewards(self) -> list[float]:
        return [rollout.reward for rollout in self.rollouts if rollout.reward is not None]

    @property
    def is_spoiled(self) -> bool:
        return any(rollout.infinite for rollout in self.rollouts)

    @property
    def spread(self) -> float:
        return 0.0 if self.is_spoiled else deviation(self.rewards)


class RewardSource(StrEnum):
    METHOD = "get_reward()"
    ATTRIBUTE = "the reward attribute"
    FUNCTION = "--reward"
    TRL_FUNCTION = "--reward in TRL's form"
    SUM = "--reward plus get_reward()"

    @property
    def reads_text(self) -> bool:
        """Whether it sees what the model wrote."""
        return self in (RewardSource.TRL_FUNCTION, RewardSource.SUM)


@dataclass(frozen=True, slots=True)
class TrainerSetup:
    """What the trainer was given."""

    device: str  # cpu, cuda or mps.
    device_memory: int  # Bytes.
    parameters: int
    context: int  # The most tokens that the model takes.
    tools: tuple[str, ...]
    left_out: dict[str, str]  # The reason, by the tool's name.
    reward_source: RewardSource
    has_get_reward: bool = False
    text_prompt: str | None = None  # Where the first prompt that is plain text was found.


@dataclass(frozen=True, slots=True)
class OptimiserStep:
    """The one optimiser step, taken on all the groups."""

    gradient_norm: float | None  # Before clipping. None if it was NaN or infinite.
    weights_moved: float  # The share that changed, in an even sample of each tensor.
    seconds: float  # Rolling out included.


@dataclass(frozen=True, slots=True)
class RolloutTotals:
    """Totals over the groups. A share of nothing is None."""

    rollouts: int
    attempts: dict[Validity, int]
    valid_call_share: float | None
    rollouts_with_a_valid_call: int
    truncated_share: float | None
    longest_completion: int
    mean_spread: float | None
    no_spread_share: float | None

    @classmethod
    def of(cls, groups: tuple[RolloutGroup, ...]) -> "RolloutTotals":
        rollouts = [rollout for group in groups for rollout in group.rollouts]
        outcomes = [[attempt.validity for attempt in one.attempts] for one in rollouts]
        every = [validity for some in outcomes for validity in some]
        tally = Counter(every)
        return cls(
            rollouts=len(rollouts),
            attempts={validity: tally[validity] for validity in Validity},
            valid_call_share=_mean([validity is Validity.VALID for validity in every]),
            rollouts_with_a_valid_call=sum(Validity.VALID in some for some in outcomes),
            truncated_share=_mean([rollout.truncated for rollout in rollouts]),
            longest_completion=max((rollout.tokens for rollout in rollouts), default=0),
            mean_spread=_mean([group.spread for group in groups]),
            no_spread_share=_mean([group.spread == 0 for group in groups]),
        )


@dataclass(frozen=True, slots=True)
class Recommendation:
    setting: str
    value: int | str
    measured: bool  # Otherwise it is a rule of thumb.
    reason: str


@dataclass(frozen=True, slots=True)
class GrpoReport:
    """A run that was cut short has no `update`, and may have no `setup`."""

    target: str
    options: GrpoOptions
    setup: TrainerSetup | None = None
    groups: tuple[RolloutGroup, ...] = ()
    update: OptimiserStep | None = None
    findings: tuple[Finding, ...] = ()
    recommendations: tuple[Recommendation, ...] = ()
    interrupted: bool = False
    failure: str | None = None  # What stopped the run after it had measured something.
    cautions: tuple[str, ...] = ()
    rules: tuple[RuleResult, ...] = ()  # Not saved.

    @property
    def rollouts(self) -> list[Rollout]:
        return [rollout for group in self.groups for rollout in group.rollouts]

    @property
    def figures(self) -> RolloutTotals:
        return RolloutTotals.of(self.groups)

    @property
    def verdict(self) -> Status:
        if any(finding.severity is Severity.ERROR for finding in self.findings):
            return Status.FAILED
        return Status.PASSED if self.update else Status.INCONCLUSIVE

    def to_report(self) -> Report:
        """Return the part that every audit has. A step is an attempt to call a tool."""
        rolling_out = sum(group.seconds for group in self.groups)
        return Report(
            target=self.target,
            findings=self.findings,
            rules=self.rules,
            steps=sum(self.figures.attempts.values()),
            seed=self.options.seed,
            seconds=self.update.seconds if self.update else rolling_out,
            cut_short=self.failure,
            interrupted=self.interrupted,
            kind=Kind.TOOLS,
            cautions=self.cautions,
        )

    def to_dict(self) -> dict[str, Any]:
        saved = asdict(self)
        del saved["rules"]
        saved["groups"] = [{"spread": group.spread, **asdict(group)} for group in self.groups]
        saved["findings"] = [
            {key: getattr(finding, key) for key in _SAVED_OF_A_FINDING} for finding in self.findings
        ]
        summary = {"verdict": self.verdict, "figures": asdict(self.figures)}
        return {"format": FORMAT, "command": "grpo", **summary, **saved}


def _mean(values: list[float] | list[bool]) -> float | None:
    return statistics.fmean(values) if values else None
