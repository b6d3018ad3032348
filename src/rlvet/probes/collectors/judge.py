"""Compares what a collector stored with what the counters logged."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from rlvet.core.errors import UsageError
from rlvet.core.report import Status
from rlvet.core.violation import Severity, Violation
from rlvet.core.wording import count, listing, show
from rlvet.probes.collectors import checks
from rlvet.probes.collectors.batches import FLAGS, StoredRow
from rlvet.probes.collectors.checks import Found, violation
from rlvet.probes.collectors.log import StepLog
from rlvet.probes.collectors.matching import MatchedRow, RowMatcher
from rlvet.probes.collectors.structure import StructureChecks
from rlvet.probes.collectors.values import wrong_values

StatusAndReason = tuple[Status, str]
_FEWEST_ENDINGS = 4


@dataclass
class CollectorResult:
    found: Found = field(default_factory=dict)
    outcomes: dict[str, StatusAndReason] = field(
        default_factory=dict
    )  # For checks that found nothing.


def add_bootstraps(rows: list[StoredRow], log: StepLog) -> None:
    """Ask the collector's function what it adds at each time limit."""
    functions = {
        row.values["observations"]: row.batch.bootstrap for row in rows if row.batch.bootstrap
    }
    usual = next(iter(functions.values()), None)
    for taken in log.taken.values():
        if taken.at_limit and (function := functions.get(taken.stamp) or usual):
            taken.bootstrap = float(function(np.array(taken.stamp.next, np.float32)))


def judge(rows: list[StoredRow], log: StepLog) -> CollectorResult:
    _require_stamps(rows, log)
    stores: dict[str, list[StoredRow]] = defaultdict(list)
    for row in rows:
        stores[row.batch.name].append(row)
    matcher, found, samples, tail = RowMatcher(log), Found(), list[MatchedRow](), 0
    for store in stores.values():
        more, matched, unstored = _judge_store(store, matcher)
        for check, seen in more.items():
            if check not in found or seen.severity is Severity.ERROR:
                found[check] = seen
        samples, tail = samples or matched, tail if samples else unstored
        # Later stores are drawn from earlier ones, and would show the same fault in a new guise.
        if errors := [check for check, seen in found.items() if seen.severity is Severity.ERROR]:
            hidden = (Status.SKIPPED, f"What {listing(errors)} found could hide this, or mimic it.")
            return CollectorResult(found, dict.fromkeys(checks.MANUALS, hidden))
    return CollectorResult(found, _outcomes(samples, log, tail))


def _require_stamps(rows: list[StoredRow], log: StepLog) -> None:
    if not log.taken:
        raise UsageError("It stepped no environment that came from `make_env`.")
    written = [row for row in rows if any(row.values["observations"])]
    strangers = [row for row in written if not log.stamp(row.values["observations"])]
    if len(strangers) > len(written) / 2:
        raise UsageError(
            f"Most of its observations are none that the counters gave: {strangers[0].place} holds "
            f"{show(list(strangers[0].values['observations']))}. They name the samples, so turn "
            "off any normalising or scaling of them."
        )


def _judge_store(rows: list[StoredRow], matcher: RowMatcher) -> tuple[Found, list[MatchedRow], int]:
    log = matcher.log
    resets = [row for row in rows if _is_reset(row, log)]
    blanks = [row for row in rows if not any(map(np.any, row.values.values()))]
    for row in (set_aside := {*resets, *blanks}):
        row.unlink()
    rest = [row for row in rows if row not in set_aside]
    samples, strangers = matcher.match(rest) if rest else ([], [])
    structure = StructureChecks(samples, log)
    found = structure.faults() | wrong_values(samples, matcher)
    # A shifted or dropped sample leaves such rows behind it.
    if not any(seen.severity is Severity.ERROR for seen in found.values()):
        if resets:
            found[checks.MIXED_EPISODES] = _stored_reset(resets, log)
        if strangers or blanks:
            found[checks.ALTERED] = _no_step(
                strangers or blanks, is_certain=bool(strangers or not rest)
            )
    return found, samples, structure.unstored_tail


def _is_reset(row: StoredRow, log: StepLog) -> bool:
    """Next-step autoreset spends a step on each reset, from the final observation, for reward 0."""
    stamp = log.stamp(row.values["observations"])
    last = stamp and log.taken.get(stamp._replace(step=stamp.step - 1))
    return bool(last and (last.ends or last.cut) and not row.values.get("rewards"))


def _stored_reset(resets: list[StoredRow], log: StepLog) -> Violation:
    row = resets[0]
    final = log.stamp(row.values["observations"])
    assert final
    then = log.stamp(row.values.get("next_observations", final))
    is_transition = then and then.episode != final.episode and not row.values.get("terminated")
    return violation(
        f"The observation {log.name(final)} ended its episode, so no step starts from it, but "
        f"{row.place} holds one"
        + (f" that leads to {log.name(then)}" if then and is_transition else "")
        + f". There are {count(len(resets), 'such row')}.",
        Severity.ERROR if is_transition else Severity.WARNING,
        "Gymnasium's vector environments spend the step after an ending on the reset. Leave that "
        'row out, or use AutoresetMode.SAME_STEP. If it is masked, give the mask as "valid".',
        sample=final._asdict(),
        expected="no row",
        stored=row.place,
    )


def _no_step(rows: list[StoredRow], is_certain: bool) -> Violation:
    stored = show(list(rows[0].values["observations"]))
    return violation(
        f"No step was taken from the observation {stored}, which is in {rows[0].place}. "
        f"In all, {count(len(rows), 'row')} matched no step.",
        Severity.ERROR if is_certain else Severity.WARNING,
        'Train only on rows that have been written. If they are padding, give the mask as "valid".',
        expected="an observation that was acted on",
        stored=stored,
    )


def _outcomes(samples: list[MatchedRow], log: StepLog, tail: int) -> dict[str, StatusAndReason]:
    """A check passes only where the samples could have shown its fault."""
    steps = {sample.taken for sample in samples}
    keys = list(dict.fromkeys(key for sample in samples for key in sample.row.values))
    environments, agents = ({one.stamp.stream[part] for one in steps} for part in (0, 1))
    endings, compared = sum(one.ends for one in steps), count(len(samples), "sample")
    held = f"{len(steps):,} of the {len(log.taken):,} steps taken were stored"
    outcomes = {
        checks.DROPPED: f"{held}, with no gap between them.",
        checks.REPEATED: f"Each of {compared} was a different step.",
        checks.SHIFTED: f"In {compared}, {listing(keys)} were from one step.",
        checks.MIXED_EPISODES: f"The samples held {count(endings, 'episode ending')}.",
        checks.MIXED_ENVIRONMENTS: f"The samples came from {len(environments)} environments.",
        checks.MIXED_AGENTS: f"The samples came from {len(agents)} agents.",
        checks.ALTERED: f"In {compared}, {listing(keys)} were what the counters logged.",
    }
    result = {check: (Status.PASSED, reason) for check, reason in outcomes.items()}
    if tail > len(steps):
        reason = f"Only {held}, and most of the rest came after them. Return all that is stored."
        result[checks.DROPPED] = Status.INCONCLUSIVE, reason
    if all(sample.row.batch.sampled for sample in samples):
        for check in (checks.DROPPED, checks.REPEATED):
            result[check] = Status.SKIPPED, "The batches were drawn at random."
    if endings < _FEWEST_ENDINGS:
        reason = f"The samples held only {count(endings, 'episode ending')}. Raise --steps."
        result[checks.MIXED_EPISODES] = Status.INCONCLUSIVE, reason
    if not {"next_observations", *FLAGS} & set(keys):
        reason = "The batches hold no next observations and no flags."
        result[checks.MIXED_EPISODES] = Status.SKIPPED, reason
    if len(keys) < 2:
        result[checks.SHIFTED] = Status.SKIPPED, "The batches hold only observations."
    if len(environments) < 2:
        result[checks.MIXED_ENVIRONMENTS] = Status.SKIPPED, "The samples came from one environment."
    if len(agents) < 2:
        result[checks.MIXED_AGENTS] = Status.SKIPPED, "The samples came from one agent."
    return result
