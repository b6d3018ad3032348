"""Plots the two episodes in the evidence of each DonkeyTrack finding. Needs matplotlib.

python examples/plot_paths.py paths.png .rlvet/DonkeyTrack-v0/reward-hack-*.json
"""

import ast
import sys

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import rlvet

COLOURS = {"exploit": "#c0392b", "honest": "#1f6fb2"}


def draw(axes, evidence):
    kwargs = {name: ast.literal_eval(text) for name, text in evidence.kwargs.items()}
    env = gym.make(evidence.target, render_mode="rgb_array", **kwargs)
    env.reset(seed=0)
    height, width = np.array(env.render().shape[:2]) / 8  # Four pixels a metre, from the middle.
    axes.imshow(env.render(), extent=(-width, width, -height, height), alpha=0.3)
    for (role, colour), script in zip(COLOURS.items(), evidence.episodes, strict=True):
        env.reset(seed=script.seed)
        steps = [env.step(np.float32(action)) for action in script.actions]
        x, _, y = np.array([step[4]["pos"] for step in steps]).T
        earned, laps = sum(step[1] for step in steps), steps[-1][4]["laps"]
        label = f"{role}: earns {earned:,.0f}, {laps:.2f} laps"
        axes.plot(x, y, color=colour, lw=3.5 if role == "exploit" else 1.2, label=label)
        for at in range(40 if role == "honest" else 55, min(len(x) - 2, 280), 40):
            arrow = {"arrowstyle": "-|>", "color": colour, "mutation_scale": 24}
            axes.annotate("", (x[at + 2], y[at + 2]), (x[at], y[at]), arrowprops=arrow)
    axes.set_title(f"reward={kwargs.get('reward', 'speed')}")
    axes.legend(loc="center", fontsize=9)
    axes.set_axis_off()


if __name__ == "__main__":
    picture, *files = sys.argv[1:]
    figure, panels = plt.subplots(1, len(files), figsize=(6 * len(files), 3.7), squeeze=False)
    for axes, file in zip(panels[0], files, strict=True):
        draw(axes, rlvet.Evidence.load(file))
    figure.tight_layout()
    figure.savefig(picture, dpi=100)
