"""`rlvet grpo`."""

from typing import Annotated

import typer

from rlvet.cli.shared import (
    AllowWrite,
    HtmlPath,
    JsonPath,
    JunitPath,
    Kwargs,
    Many,
    Seed,
    Strict,
    Unprotected,
    given_options,
    option,
)


def grpo(
    context: typer.Context,
    target: Annotated[
        str, typer.Argument(help="A class or factory for TRL: package.module:attr or file.py:attr.")
    ],
    model: Annotated[
        str, option("NAME", "A model on the Hugging Face Hub, or a folder.", "--model")
    ],
    kwarg: Kwargs = None,
    reset_kwarg: Annotated[Many, option("KEY=VALUE", "The same, as a column for reset().")] = None,
    dataset: Annotated[
        str | None, option("PATH", "The prompts, and columns for reset(): a file, or FILE.py:NAME.")
    ] = None,
    prompt: Annotated[
        str | None,
        option("TEXT", "Comes before reset()'s text, in place of a row's prompt.", "--prompt"),
    ] = None,
    reward: Annotated[
        str | None,
        option("FILE.py:FN", "TRL reward functions, one or a list; or a function of the instance."),
    ] = None,
    reward_weights: Annotated[str | None, option("W1,W2", "One for each reward function.")] = None,
    skip_tool: Annotated[Many, option("NAMES", "Tools not to offer. Tools run for real.")] = None,
    allow_tool: Annotated[
        Many, option("NAMES", "Tools to offer though they seem to run commands or code.")
    ] = None,
    chat_template: Annotated[
        str | None, option("NAME|PATH", "One of TRL's, such as qwen2_5, in place of the model's.")
    ] = None,
    generations: Annotated[
        int, typer.Option(min=2, max=256, metavar="N", help="Rollouts in a group.")
    ] = 8,
    prompts: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Groups, one for each prompt.")
    ] = 4,
    max_completion_length: Annotated[
        str | None, option("TOKENS", "For a whole episode, replies included. [default: 512]")
    ] = None,
    temperature: Annotated[float, option("NUMBER", "For sampling.")] = 1.0,
    cpu: Annotated[bool, typer.Option("--cpu", help="Leave CUDA and MPS unused.")] = False,
    seed: Seed = 0,
    step_timeout: Annotated[
        str, option("SECONDS", "When a call to the environment counts as hung.")
    ] = "60",
    memory: Annotated[
        str | None, option("SIZE", "The worker's memory cap. [default: what is free]")
    ] = None,
    json_path: JsonPath = None,
    html_path: HtmlPath = None,
    junit_path: JunitPath = None,
    strict: Strict = False,
    allow_write: AllowWrite = None,
    unprotected: Unprotected = None,
) -> None:
    """Measure a tool environment's learning signal under a real language model."""
    from rlvet.cli.outputs import Outputs
    from rlvet.commands.finishing import finished
    from rlvet.commands.grpo.audit import grpo as run
    from rlvet.commands.option_table import parse_options
    from rlvet.core.grpo import GrpoOptions
    from rlvet.core.options import Limits
    from rlvet.report.progress import progress_bar

    inputs = [text for text in (target, dataset, reward, chat_template) if text]
    outputs = Outputs(json_path, html_path, junit_path, inputs=inputs)
    options = parse_options(target, given_options(context))
    parsed = options.target
    chosen = GrpoOptions(
        model=model.strip(),
        generations=generations,
        prompts=prompts,
        max_completion_length=parsed.tools.max_completion_length or 512,
        temperature=temperature,
        chat_template=chat_template and chat_template.strip(),
        cpu=cpu,
        seed=options.seed,
        prompt=prompt,
    )
    limits = Limits.of(options.limits.step_timeout, time=0, memory=options.limits.memory)
    with progress_bar() as progress:
        report = finished(parsed, lambda: run(parsed, chosen, limits, progress))
    outputs.deliver_grpo(report, strict=strict)
