"""Recommends a configuration for training. Each value rests on a measurement, or says not."""

import math
import statistics
from collections.abc import Iterator

from rlvet.commands.grpo.diagnosis import MOST_TRUNCATED
from rlvet.core.grpo import GrpoReport, Recommendation, RewardSource, TrainerSetup
from rlvet.core.wording import count, size

_TOLERATED_WITHOUT_SPREAD, _MOST_GENERATIONS, _USUAL_GENERATIONS = 0.25, 64, 8
_USUAL_BATCH = 8
_FULL_BYTES, _LORA_BYTES = 16, 2  # For a parameter: weight, gradient and Adam's two; or bf16 alone.
_USABLE_MEMORY = 0.6  # The rest is for activations and the generation cache.


def recommend(report: GrpoReport) -> tuple[Recommendation, ...]:
    if not report.setup or not report.groups:
        return ()
    generations = _generations(report)
    return (
        generations,
        *_batch(int(generations.value)),
        _completion_length(report, report.setup),
        _model_size(report.setup),
        *_device(report, report.setup),
        *_what_rlvet_supplied(report, report.setup),
    )


def _generations(report: GrpoReport) -> Recommendation:
    used, groups = report.options.generations, len(report.groups)
    flat = sum(group.spread == 0 for group in report.groups)
    seen = f"{groups - flat} of {count(groups, 'group')} of {used} had spread."
    if flat == groups:
        reason = f"{seen} So nothing shows what size is enough; {_USUAL_GENERATIONS} is usual."
        return Recommendation("num_generations", max(used, _USUAL_GENERATIONS), False, reason)
    if flat / groups <= _TOLERATED_WITHOUT_SPREAD:
        return Recommendation("num_generations", used, True, seen)
    # If rollouts all match with chance z in a group of n, they do with z^k in a group of kn.
    needed = used * math.log(_TOLERATED_WITHOUT_SPREAD) / math.log(flat / groups)
    value = max(used, min(_MOST_GENERATIONS, 2 ** math.ceil(math.log2(needed) - 1e-9)))
    expected = 1 - (flat / groups) ** (value / used)
    reason = f"{seen} If the prompts are alike, {expected:.0%} of groups of {value} will."
    return Recommendation("num_generations", value, True, reason)


def _batch(generations: int) -> Iterator[Recommendation]:
    if _USUAL_BATCH % generations:
        batch = math.lcm(generations, _USUAL_BATCH)
        reason = (
            f"TRL refuses a batch that is no multiple of num_generations, and its default holds "
            f"{_USUAL_BATCH} rollouts. This makes it {batch} on one device."
        )
        yield Recommendation("gradient_accumulation_steps", batch // _USUAL_BATCH, False, reason)


def _completion_length(report: GrpoReport, setup: TrainerSetup) -> Recommendation:
    used, figures = report.options.max_completion_length, report.figures
    room = max(1, setup.context - max(group.prompt_tokens for group in report.groups))
    truncated = figures.truncated_share or 0.0
    enough = truncated <= MOST_TRUNCATED
    wanted = used if enough else 2 * used
    value = min(wanted, room)
    reason = f"{truncated:.0%} of completions were cut off at {used}"
    if enough:
        reason += f", and the longest had {figures.longest_completion} tokens."
    else:
        reason += ", so what they need is unknown; double it and measure again."
    if room < wanted:
        reason += f" The model's context leaves only {room} after the prompt."
    if costs := [rollout.tokens_per_call for rollout in report.rollouts if rollout.tokens_per_call]:
        each = statistics.median(costs)
        holds = count(int(value / each), "call")
        reason += f" A call and its reply took about {each:.0f} tokens, so {value} hold {holds}."
    return Recommendation("max_completion_length", value, enough or room < wanted, reason)


def _model_size(setup: TrainerSetup) -> Recommendation:
    usable = _USABLE_MEMORY * setup.device_memory
    return Recommendation(
        "model size",
        f"up to {_parameter_count(usable / _FULL_BYTES)} parameters, "
        f"or {_parameter_count(usable / _LORA_BYTES)} with LoRA",
        False,
        f"{_USABLE_MEMORY:.0%} of the {size(setup.device_memory)} on this {setup.device} device, "
        f"at {_FULL_BYTES} bytes a parameter with AdamW, or {_LORA_BYTES} frozen in bfloat16. "
        f"This model has {_parameter_count(setup.parameters)}.",
    )


def _parameter_count(number: float) -> str:
    scale, unit = (1e9, "B") if number >= 1e9 else (1e6, "M") if number >= 1e6 else (1e3, "k")
    return f"{number / scale:.{1 if number < 10 * scale else 0}f}{unit}"


def _device(report: GrpoReport, setup: TrainerSetup) -> Iterator[Recommendation]:
    rolling_out = sum(group.seconds for group in report.groups)
    time = f"Rolling out took {rolling_out:.1f} s"
    time += f" of the step's {report.update.seconds:.1f} s." if report.update else "."
    if setup.device == "mps":
        reason = "It runs on the CPU any operation that MPS lacks. Set it before PyTorch loads."
        yield Recommendation("PYTORCH_ENABLE_MPS_FALLBACK", 1, False, reason)
    elif setup.device == "cuda":
        reason = f"{time} On NVIDIA, vLLM generates faster, and Unsloth needs less memory."
        yield Recommendation("generation", "use_vllm=True, or Unsloth", False, reason)
    else:
        reason = (
            f"{time} On NVIDIA, generate with vLLM (use_vllm=True) or Unsloth. On Apple silicon, "
            "set PYTORCH_ENABLE_MPS_FALLBACK=1."
        )
        yield Recommendation("device", "a GPU", False, reason)


def _what_rlvet_supplied(report: GrpoReport, setup: TrainerSetup) -> Iterator[Recommendation]:
    """A training script must supply these too, or it will not see what this run saw."""
    if setup.reward_source is RewardSource.FUNCTION and setup.has_get_reward:
        reason = "This run was scored by --reward alone, and TRL always counts get_reward()."
        yield Recommendation("get_reward()", "the score that --reward gives", True, reason)
    elif setup.reward_source in (RewardSource.ATTRIBUTE, RewardSource.FUNCTION):
        score = (
            "env.reward" if setup.reward_source is RewardSource.ATTRIBUTE else "your_reward(env)"
        )
        function = f"lambda environments, **_: [{score} for env in environments]"
        reason = f"This run was scored by {setup.reward_source}, which TRL does not read itself."
        yield Recommendation("reward_funcs", function, True, reason)
    if any(group.seed is not None for group in report.groups):
        reason = "This run gave each group's rollouts one seed. TRL passes only the row's columns."
        yield Recommendation("dataset", "a seed column", True, reason)
    if report.options.prompt:
        reason = "This run made a message of --prompt. With an environment, TRL stops on text."
        yield Recommendation("prompt", '[{"role": "user", "content": TEXT}]', True, reason)
    if template := report.options.chat_template:
        reason = "This run put it in place of the tokenizer's own."
        yield Recommendation("chat template", template, True, reason)
