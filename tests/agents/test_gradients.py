"""The compiled networks and optimiser, against PyTorch's own layers, autograd and Adam."""

import numpy as np
import pytest

from rlvet.agents.neural import adam
from rlvet.agents.neural.batch import LAST, RolloutBuffer
from rlvet.agents.neural.gradients import CLIP, LONGEST_RUN, Pass
from rlvet.agents.neural.layout import GRU_UNITS, layout, new_network, parts

torch = pytest.importorskip("torch")
Categorical, Normal = torch.distributions.Categorical, torch.distributions.Normal

FEATURES = 5
EPISODES = [7, 1, 12]
ENTROPY_WEIGHT = 0.3
LEARNED = ["input_weights", "state_weights", "output_weights", "output_biases", "log_deviations"]


def disturb(network, rng, size):
    for name in LEARNED:
        weights = parts(network)[name]
        weights += rng.normal(0, size, weights.shape)


def random_batch(rng, outputs, groups):
    def features():
        return rng.normal(size=FEATURES) * (rng.random(FEATURES) < 0.8)

    batch = RolloutBuffer(sum(EPISODES), FEATURES, outputs, len(groups) or outputs)
    for length in EPISODES:
        batch.begin_episode(features())
        for _ in range(length):
            if groups:
                chosen = rng.integers(groups)
                batch.actions[batch.row] = chosen
                batch.allowed[batch.row] = rng.random(outputs) < 0.7
                batch.allowed[batch.row, np.cumsum(groups) - groups + chosen] = 1
            else:
                batch.actions[batch.row] = rng.normal(size=outputs)
            batch.add_step(0.0, features(), False)
    return batch


def as_tensors(network):
    return {
        name: torch.tensor(parts(network)[name], dtype=torch.float64, requires_grad=True)
        for name in LEARNED
    }


def torch_outputs(weights, recurrent, batch):
    inputs = torch.tensor(batch.features[batch.kinds != LAST], dtype=torch.float64)
    first, state = weights["input_weights"], weights["state_weights"]
    if recurrent:
        named = {
            "weight_ih_l0": first[:-1].T,
            "bias_ih_l0": first[-1],
            "weight_hh_l0": state[:-1].T,
            "bias_hh_l0": state[-1],
        }
        layer = torch.nn.GRU(FEATURES, GRU_UNITS).double()
        hidden = torch.cat(
            [torch.func.functional_call(layer, named, part)[0] for part in inputs.split(EPISODES)]
        )
    else:
        hidden = torch.relu(inputs @ first[:-1] + first[-1])
    return hidden @ weights["output_weights"].T + weights["output_biases"]


def torch_policy(weights, recurrent, batch, groups):
    """Return each step's log probability and entropy."""
    outputs, steps = torch_outputs(weights, recurrent, batch), batch.kinds != LAST
    actions = torch.tensor(batch.actions[steps], dtype=torch.float64)
    if groups:
        logits = outputs.masked_fill(torch.tensor(batch.allowed[steps] == 0), -1e30)
        entries = [Categorical(logits=part) for part in logits.split(groups, dim=1)]
    else:
        deviations = weights["log_deviations"].exp()
        entries = [Normal(*pair) for pair in zip(outputs.T, deviations, strict=True)]
    log_probability = sum(entry.log_prob(actions[:, i]) for i, entry in enumerate(entries))
    return log_probability, sum(entry.entropy() for entry in entries)


@pytest.mark.parametrize("recurrent", [False, True], ids=["mlp", "gru"])
@pytest.mark.parametrize(
    ("is_critic", "outputs", "groups"),
    [(True, 1, []), (False, 3, [3]), (False, 9, [2, 4, 3]), (False, 2, [])],
    ids=["critic", "one-choice", "three-choices", "normal"],
)
def test_gradient_matches_autograd(recurrent, is_critic, outputs, groups):
    rng = np.random.default_rng(0)
    network = new_network(recurrent, FEATURES, outputs, groups, rng)
    disturb(network, rng, 0.15)
    batch = random_batch(rng, outputs, groups)
    targets = rng.normal(size=batch.row + 1)
    expected_targets = torch.tensor(targets[batch.kinds[: batch.row + 1] != LAST])
    compiled = Pass(network, batch, is_critic, np.zeros(GRU_UNITS, np.float32))
    old_weights = as_tensors(network)
    disturb(network, rng, 0.2 if recurrent else 0.04)
    weights = as_tensors(network)

    if is_critic:
        loss = (torch_outputs(weights, recurrent, batch)[:, 0] - expected_targets) ** 2 / 2
    else:
        old, _ = torch_policy(old_weights, recurrent, batch, groups)
        new, entropy = torch_policy(weights, recurrent, batch, groups)
        ratio = (new - old.detach()).exp()
        plain, clipped = ratio * expected_targets, ratio.clip(1 - CLIP, 1 + CLIP) * expected_targets
        assert 0 < (clipped < plain).sum() < len(ratio), "both sides of the clip must be tested"
        loss = -torch.minimum(plain, clipped) - ENTROPY_WEIGHT * entropy
    loss.sum().backward()

    gradient = np.zeros_like(network)
    runs = batch.runs(LONGEST_RUN if recurrent else 1)
    compiled.add_gradient(gradient, runs, targets, ENTROPY_WEIGHT)
    assert np.abs(parts(network, gradient)["input_weights"]).max() > 0.1
    assert not gradient[: layout(network).input_weights].any()
    for name, tensor in weights.items():
        expected = np.zeros(tensor.shape) if tensor.grad is None else tensor.grad.numpy()
        np.testing.assert_allclose(
            parts(network, gradient)[name], expected, rtol=1e-3, atol=2e-4, err_msg=name
        )


def test_adam_matches_pytorch_with_gradient_clipping():
    rng = np.random.default_rng(0)
    network = new_network(False, FEATURES, 2, [2], rng)
    start = layout(network).input_weights
    expected = torch.tensor(network[start:], requires_grad=True)
    ours = adam.Adam(network)
    theirs = torch.optim.Adam([expected], lr=0.01)
    for step, size in enumerate([0.01, 5.0, 0.02, 3.0], start=1):
        slopes = rng.normal(0, size, len(expected)).astype(np.float32)
        ours.gradient[start:] = 8 * slopes
        ours.step(0.01, 8)
        expected.grad = torch.tensor(slopes)
        torch.nn.utils.clip_grad_norm_([expected], adam.MAX_NORM)
        # PyTorch adds epsilon after correcting the bias, and we add it before.
        theirs.param_groups[0]["eps"] = adam.EPSILON / np.sqrt(1 - adam.SQUARE_DECAY**step)
        theirs.step()
    np.testing.assert_allclose(network[start:], expected.detach().numpy(), atol=1e-5)


def test_adam_skips_a_gradient_that_is_not_finite():
    network = new_network(False, FEATURES, 2, [2], np.random.default_rng(0))
    before, optimiser = network.copy(), adam.Adam(network)
    optimiser.gradient[-2:] = [1, np.nan]
    optimiser.step(0.01, 1)
    assert np.array_equal(network, before)
    assert not optimiser.gradient.any()
