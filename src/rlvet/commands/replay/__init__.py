"""`rlvet replay`: runs a finding's evidence again."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rlvet.commands.catalogue import all_manuals
from rlvet.commands.own_evidence import was_audited_here
from rlvet.commands.replay.audits import rerun_collector, rerun_trainer
from rlvet.commands.replay.episodes import rerun_episodes
from rlvet.commands.replay.request import (
    Given,
    Replayed,
    require_missing,
    target_of,
    without_replaced,
)
from rlvet.commands.replay.text import rerun_text
from rlvet.commands.replay.trust import objection
from rlvet.core.errors import UsageError, suggest
from rlvet.core.evidence import Evidence
from rlvet.core.files import read_document
from rlvet.core.grpo import FAMILY as GRPO
from rlvet.core.reproducer import Script
from rlvet.core.secrets import HIDDEN, Secrets, secrets_in, without_credentials
from rlvet.core.target import Target
from rlvet.core.violation import Severity
from rlvet.core.wording import show
from rlvet.probes.collectors.checks import FAMILY as COLLECTOR
from rlvet.probes.probe import FAMILY as PROBES
from rlvet.protection.places import root_of
from rlvet.rules.registry import text_rules
from rlvet.runtime.cautions import gather_cautions

# The evidence of these families holds no episodes.
_REPEAT_AUDIT = {PROBES: rerun_trainer, COLLECTOR: rerun_collector}


def replay(
    path: Path,
    given: Given,
    say: Callable[[str], None],
    *,
    render: bool = False,
    gif: Path | None = None,
) -> tuple[Evidence, Replayed]:
    """Show what is run and its steps through `say`. Return whether the fault is still there."""
    document = read_document(path)
    evidence = Evidence.from_document(path, document)
    repeat_audit = _REPEAT_AUDIT.get(_family(path, evidence))
    if (render or gif) and repeat_audit:
        raise UsageError(f"{path} is from `rlvet probe`, which has no episode to show.")
    is_text = evidence.rule in text_rules()
    if (render or gif) and is_text:
        raise UsageError(f"{path} is for a reward on text, which has no episode to show.")
    require_missing(path, evidence, given)
    saved, is_trusted = without_replaced(evidence, given), given.trust or was_audited_here(document)
    directory = _directory(saved, is_trusted)
    if not is_trusted and (reason := objection(path, saved, directory, given.permissions)):
        raise UsageError(
            f"{path} was not saved by an audit here, and would {without_credentials(reason)}. "
            f"If you trust the file:\n  {given.command(path, '--trust')}"
        )
    target = target_of(path, saved, given, directory)
    evidence = _with_secret(evidence, Secrets.of(target))
    if document["format"] == 1 and evidence.severity is Severity.ERROR:
        evidence = replace(evidence, severity=Severity.WARNING)  # As some of its errors now are.

    def tell(line: str) -> None:
        say(Secrets.of(target).hide_in(line))

    tell(_announcement(target))
    with gather_cautions(target) as cautions:
        try:
            if repeat_audit:
                rerun = repeat_audit(path, evidence, target)
            elif is_text:
                rerun = rerun_text(path, evidence, target, tell)
            else:
                rerun = rerun_episodes(path, evidence, target, tell, render=render, gif=gif)
            result = rerun.conclude(evidence)
        except Exception as error:
            error.args = Secrets.of(target).hide_in(error.args)
            raise
    for sentence in cautions.sentences():
        tell(sentence)
    return Secrets.of(target).hide_in((evidence, result))


def _family(path: Path, evidence: Evidence) -> str:
    manual = all_manuals().get(evidence.rule)
    if manual is None:
        hint = suggest(evidence.rule, all_manuals())
        raise UsageError(f"{path} is for the rule {evidence.rule!r}, which this rlvet lacks.{hint}")
    if manual.family == GRPO:
        raise UsageError(f"{path} is for a check of `rlvet grpo`. Run that command again.")
    return manual.family


def _directory(saved: Evidence, is_trusted: bool) -> Path:
    """A checkout that has moved is found from here. Only a trusted file says where else to look."""
    here, source = Path.cwd(), saved.target.rpartition(":")[0]
    names = (source, source.split(".")[0], f"{source}.py") if source else ()
    if not saved.target or any(os.path.exists(here / name) for name in names if name):  # noqa: PTH110
        return here
    if is_trusted and os.path.isdir(saved.directory):  # noqa: PTH112
        return Path(saved.directory)
    return root_of(here) if source else here


def _with_secret(evidence: Evidence, secrets: Secrets) -> Evidence:
    """Play may have passed on a secret that the environment showed."""
    played = json.dumps([script.actions for script in evidence.episodes])
    if HIDDEN not in played or not secrets.values:
        return evidence
    if len(secrets.values) > 1:
        raise UsageError("The saved actions held a secret, and it cannot be told which one.")
    (secret,) = secrets.values
    restored = json.loads(played.replace(HIDDEN, json.dumps(secret)[1:-1]))
    scripts = zip(evidence.episodes, restored, strict=True)
    return replace(evidence, episodes=tuple(Script(one.seed, tuple(acts)) for one, acts in scripts))


def _announcement(target: Target) -> str:
    tools = target.tools
    functions = {"--goal": target.goal, "--policy": target.policy, "--reward": tools.reward}
    pairs = [(flag, one.text) for flag, one in functions.items() if one]
    pairs += [("--invariant", one.text) for one in target.invariants]
    pairs += [("--action-class", tools.action_class.text)] if tools.action_class else []
    pairs += [("--dataset", tools.dataset)] if tools.dataset else []
    pairs += [("--allow-tool", name) for name in tools.allow_tools]
    words = [shlex.join(pair) for pair in pairs]
    for flag, values in (("--kwarg", target.kwargs), ("--reset-kwarg", target.reset_kwargs)):
        words += [
            f"{flag} {k}={HIDDEN if secrets_in(k, v) else show(v)}" for k, v in values.items()
        ]
    return f"Running {' '.join([target.source.text, *words])} in {target.directory}"
