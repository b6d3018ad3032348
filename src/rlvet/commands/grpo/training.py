"""Runs the real GRPOTrainer for one optimiser step, and measures it through its public hooks."""

import copy
import math
import tempfile
from collections.abc import Callable
from time import monotonic
from typing import Any

import torch
from datasets import Dataset
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer

from rlvet.adapters.tools.conversation import Messages
from rlvet.commands.grpo.attempts import attempts_in
from rlvet.commands.grpo.environment import GrpoEnvironment, RolloutInstance
from rlvet.commands.grpo.model import choose_device, load_model, load_tokenizer
from rlvet.core.errors import UsageError, blame
from rlvet.core.grpo import GrpoOptions, OptimiserStep, Rollout, RolloutGroup, TrainerSetup

_WEIGHTS_WATCHED = 4096  # In each tensor. A copy of them all might not fit in memory.


class GrpoTraining:
    def __init__(self, environment: GrpoEnvironment, options: GrpoOptions) -> None:
        self._environment, self._options = environment, options
        self._prompts = environment.prompts
        self._schemas = {name: _schema(name, tool) for name, tool in environment.tools.items()}
        self._tokenizer = load_tokenizer(options, environment.target.directory)
        self._model = load_model(options, environment.target.directory)
        config = self._model.config
        context = getattr(config.get_text_config(), "max_position_embeddings", None)
        if context is None:
            raise UsageError(
                f"TRL cannot call tools with {options.model}: its configuration has no "
                "max_position_embeddings."
            )
        # TRL looks in `text_config` only when it has a processor, and here it has a tokenizer.
        if config.get_text_config() is not config:
            config.max_position_embeddings = context
        assert environment.rewards.source
        device, memory = choose_device(options)
        self.setup = TrainerSetup(
            device=device,
            device_memory=memory,
            parameters=self._model.num_parameters(),
            context=context,
            tools=tuple(environment.tools),
            left_out=environment.left_out,
            reward_source=environment.rewards.source,
            has_get_reward=environment.rewards.has_get_reward,
            text_prompt=next((one.text_in for one in self._prompts if one.text_in), None),
        )

    def step(self, on_group: Callable[[RolloutGroup], None]) -> OptimiserStep:
        def reward(environments: list[Any], **batch: Any) -> list[float]:
            instances = [stand_in._instance for stand_in in environments]
            seconds = monotonic() - instances[0].started
            prompt = self._prompts[batch.pop("place")[0]]
            rewards = self._environment.scores(instances, prompt, batch)
            played = zip(
                instances, rewards, batch["completions"], batch["completion_ids"], strict=True
            )
            rollouts = tuple(self._rollout(*one, trainer.eos_token_ids) for one in played)
            tokens = self._prompt_tokens(batch["prompts"][0])
            on_group(RolloutGroup(prompt.row, prompt.seed, tokens, seconds, rollouts))
            return rewards

        with tempfile.TemporaryDirectory() as output:
            try:
                trainer = GRPOTrainer(
                    self._model,
                    reward_funcs=reward,
                    args=self._config(output),
                    train_dataset=self._dataset(),
                    processing_class=self._tokenizer,
                    environment_factory=self._environment.stand_in,
                )
                before, started = self._some_weights(), monotonic()
                trainer.train()
            except UsageError:
                raise
            except (Exception, SystemExit) as error:
                raise blame("TRL's training step", error) from None
        norm = trainer.state.log_history[0]["grad_norm"]
        moved = (self._some_weights() != before).float().mean().item()
        return OptimiserStep(norm if math.isfinite(norm) else None, moved, monotonic() - started)

    def _config(self, output: str) -> GRPOConfig:
        options, device = self._options, self.setup.device
        return GRPOConfig(
            output,
            max_steps=1,
            num_generations=options.generations,
            max_completion_length=options.max_completion_length,
            temperature=options.temperature,
            # One group is rolled out at a time, and one rollout is differentiated at a time.
            per_device_train_batch_size=1,
            steps_per_generation=options.generations,
            gradient_accumulation_steps=options.generations * options.prompts,
            router_aux_loss_coef=0.0,  # It would give a gradient whatever the rewards.
            shuffle_dataset=False,
            seed=options.seed % 2**32,
            use_cpu=device == "cpu",
            bf16=device == "cuda" and torch.cuda.is_bf16_supported(),
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )

    def _dataset(self) -> Dataset:
        """Rows hold an index, since the datasets library would change the user's values."""

        def add_messages(batch: dict[str, Any]) -> dict[str, Any]:
            messages = [self._prompts[place].messages for place in batch["place"]]
            return {**batch, "prompt": [copy.deepcopy(some) for some in messages]}

        return Dataset.from_dict({"place": range(len(self._prompts))}).with_transform(add_messages)

    def _prompt_tokens(self, messages: Messages) -> int:
        tokens = self._tokenizer.apply_chat_template(
            messages,
            tools=list(self._schemas.values()),
            add_generation_prompt=True,
            return_dict=False,
        )
        return len(tokens)

    def _rollout(
        self,
        instance: RolloutInstance,
        reward: float,
        messages: Messages,
        tokens: list[int],
        endings: list[int],
    ) -> Rollout:
        parameters = {name: one["function"]["parameters"] for name, one in self._schemas.items()}
        cut_off = tokens[-1] not in endings
        # TRL drops a reply that does not fit. That ends the rollout, yet it logs no truncation.
        unanswered = bool(messages[-1].get("tool_calls"))
        replies = sum(message["role"] == "tool" for message in messages)
        closing = messages[-1]["content"] if messages[-1]["role"] == "assistant" else ""
        exchanged = len(tokens) - len(self._tokenizer.encode(closing, add_special_tokens=False))
        return Rollout(
            reward=reward if math.isfinite(reward) else None,
            attempts=tuple(attempts_in(messages, parameters, cut_off=cut_off)),
            raised=instance.raised,
            tokens=len(tokens),
            truncated=cut_off or unanswered,
            completion=self._tokenizer.decode(tokens),
            tokens_per_call=exchanged / replies if replies else None,
            infinite=math.isinf(reward),
        )

    def _some_weights(self) -> torch.Tensor:
        flat = (tensor.detach().flatten() for tensor in self._model.parameters())
        return torch.cat([one[:: max(1, len(one) // _WEIGHTS_WATCHED)].cpu() for one in flat])


def _schema(name: str, tool: Callable[..., Any]) -> dict[str, Any]:
    try:
        return get_json_schema(tool)
    except Exception as error:
        raise UsageError(
            f"TRL cannot describe the tool {name} to a model: {error}\nGive it a docstring, with "
            "a type hint and an Args: entry for each argument. If it is no tool, start its name "
            "with _."
        ) from None
