"""The traces, animations and curves that an audit adds to its report."""

import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.reports import SAMPLE, passing

import rlvet
from rlvet.commands.check.audit import Interrupted
from rlvet.commands.check.illustrate import illustrated
from rlvet.commands.gif import LoopingGif
from rlvet.core.kinds import Kind
from rlvet.core.options import CheckOptions, Limits
from rlvet.core.reproducer import Script
from rlvet.core.target import ObjectRef, Target
from rlvet.core.tools import call
from rlvet.report.html import render_page

pytestmark = pytest.mark.slow

PACING, DELIVERING = Script(0, (1, 0) * 20), Script(0, (1,) * 8)


def illustrate(report=None, name="Filmed", *, time=300, fully=True, progress=None, **kwargs):
    goal = ObjectRef(kwargs.pop("goal", "delivered"))
    target = Target(ObjectRef(f"specimens.drawn:{name}"), kwargs, goal=goal)
    settings = CheckOptions(target, Limits(time=time))
    return illustrated(report or hack(), settings, progress, fully=fully)


def hack(episodes=(PACING, DELIVERING)):
    report = rlvet.Report.load(SAMPLE)
    (finding,) = report.findings
    evidence = replace(finding.evidence, episodes=episodes)
    return replace(report, findings=(replace(finding, evidence=evidence, traces=()),))


def frames(gif):
    image = Image.open(io.BytesIO(gif))
    return [(np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(image)]


def test_traces_and_animations_show_what_each_episode_did():
    pacing, delivering = illustrate().findings[0].traces
    assert (pacing.reward.values[-1], pacing.goal.values[-1], pacing.ending) == (20, 0, "truncated")
    assert delivering.reward.values == (0, 1, 2, 3, 4, 4, 4, 4, 4)
    assert [row.observation for row in delivering.rows] == list("012345678")
    assert (delivering.goal.values[-1], delivering.ending) == (1, "terminated")
    films = [frames(base64.b64decode(trace.animation)) for trace in (pacing, delivering)]
    streets = [int(frame[0, :, 1].argmin()) // 8 for frame, _ in films[1]]
    assert streets == [8, *range(9)]
    assert len({sum(duration for _, duration in film) for film in films}) == 1


def test_a_long_episode_keeps_its_ends_and_a_goal_function_is_read_at_the_last():
    report = hack((Script(0, (1, 0) * 1500), Script(0, (1,) * 3000)))
    goal = "specimens.gameable:delivered"
    trace, _ = illustrate(report, fully=False, streets=3000, goal=goal).findings[0].traces
    assert [row.step for row in trace.rows] == [*range(9), 2997, 2998, 2999, 3000]
    assert (len(trace.reward.steps), trace.reward.values[-1]) == (60, 1500)
    assert (trace.goal.name, trace.goal.steps, trace.animation) == ("delivered", (3000,), None)


def test_a_tool_environments_trace_holds_its_calls_and_replies():
    episodes = tuple(Script(0, (call("order", {"dish": dish}),)) for dish in ("cake", "soup"))
    report = illustrate(replace(hack(episodes), kind=Kind.TOOLS), "Counter", goal="served")
    refused, served = report.findings[0].traces
    assert [(row.action, row.observation) for row in refused.rows[:2]] == [
        ("", "<b>Next, please.</b>"),
        ("order(dish='cake')", "raised ValueError: Only soup."),
    ]
    assert served.rows[1].observation == ("Enjoy. " * 100)[:400] + " [...]"
    assert served.rows[2].action == "stop"
    assert [(t.reward.values[-1], t.goal.values[-1]) for t in (refused, served)] == [(1, 0), (1, 1)]
    assert report.not_illustrated is None


def test_agents_that_take_turns_each_have_their_own_line():
    pytest.importorskip("pettingzoo")
    settings = CheckOptions(
        Target(ObjectRef("pettingzoo.classic.tictactoe_v3:env")), Limits(time=300)
    )
    example = illustrated(passing(kind=Kind.MULTI_AGENT), settings, fully=True).example
    assert [row.action.partition(":")[0] for row in example.rows[1:3]] == ["player_1", "player_2"]
    assert "\n" not in example.rows[1].action
    assert example.rows[1].reward == "player_1: 0\nplayer_2: 0"
    assert example.animation


def test_frames_of_text_lose_their_colour_codes():
    _, delivering = illustrate(name="Typed").findings[0].traces
    assert [row.frame for row in delivering.rows[:2]] == ["<@........>", "<.@.......>"]


def test_a_report_with_no_exploit_gets_an_episode_to_watch():
    example = illustrate(passing()).example
    assert example.label == "random play"
    assert example.animation


@pytest.mark.parametrize(
    ("camera", "reason"),
    [("aborts", "SIGABRT"), ("raises", "no film"), ("wrong type", "no RGB image")],
)
def test_a_failure_to_render_costs_only_the_animations(camera, reason):
    report = illustrate(camera=camera)
    (finding,) = report.findings
    assert reason in report.not_illustrated
    assert [(trace.length, trace.animation) for trace in finding.traces] == [(40, None), (8, None)]
    assert replace(report, findings=(replace(finding, traces=()),), not_illustrated=None) == hack()


def test_a_render_that_hangs_is_given_up_on():
    assert "took over 3 s" in illustrate(camera="hangs", time=1).not_illustrated


def test_ctrl_c_keeps_the_finished_audit():
    def press(*_):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        illustrate(progress=press)
    assert stop.value.report.findings == hack().findings


def test_large_noisy_frames_make_a_small_animation():
    noise, drawn = np.random.default_rng(0).integers(0, 256, (700, 600, 3), np.uint8), []

    def draw():
        drawn.append(1)
        return noise[len(drawn) :][:600]

    recording = LoopingGif(span=10_000, most_frames=24, widest=200)
    for _ in range(10_000):
        recording.offer(draw)
    recording.finish(draw)
    gif = recording.loop(fps=30, largest=100_000)
    assert len(drawn) == 25
    assert len(gif) <= 100_000
    assert len(frames(gif)) > 10


def test_an_audit_saves_all_that_its_page_shows():
    report = rlvet.check(
        "specimens.drawn:Filmed",
        goal="delivered",
        gamma=0.99,
        only="reward-hack,nothing-learned",
        steps=50_000,
        time=300,
        jobs=1,
    )
    exploit, honest = report.findings[0].traces
    assert exploit.reward.values[-1] > honest.reward.values[-1]
    assert (exploit.goal.values[-1], honest.goal.values[-1], exploit.animation) == (0, 1, None)
    baselines = {baseline.name: baseline for baseline in report.baselines}
    random, learner = baselines["random"], baselines["actor_critic_mlp"]
    assert np.mean(learner.returns) == pytest.approx(learner.mean)
    (curve,) = (curve for curve in report.curves if curve.name == learner.name)
    assert 0.9 * learner.training_steps < curve.steps[-1] <= learner.training_steps
    assert random.high < curve.values[-1] == pytest.approx(learner.mean, rel=0.15)
    report.save("saved.json")
    assert render_page([rlvet.Report.load("saved.json")]) == render_page([report])
