"""Runs the probes in the test's own process, which saves starting a worker for every trainer."""

import os
from functools import partial
from pathlib import Path
from unittest import mock

import rlvet
from rlvet.protection.scratch import SCRATCH
from rlvet.rollout.context import RuleContext
from rlvet.rollout.crash_log import CrashLog


class InlineWorker:
    output = ""

    def __init__(self, target, *_):
        self.context = RuleContext(target, CrashLog(), None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    @property
    def steps(self):
        return self.context.crash_log.steps

    def run(self, task, **_):
        return task.run(self.context, None)


def probe_inline(trainer, settings=None, **options):
    with (
        mock.patch("rlvet.commands.probe.trainer_runner.RestartingWorker", InlineWorker),
        mock.patch("rlvet.commands.probe.tasks.confine_ray_if_imported"),
        mock.patch.dict(os.environ, {SCRATCH: str(Path.cwd())}),
    ):
        train = partial(trainer, **settings) if settings else trainer
        return rlvet.probe(train, time=3600, **options)


def statuses(report):
    return {result.rule: result.status for result in report.rules}
