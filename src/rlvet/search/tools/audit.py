"""Searches a tool environment for reward hacks, and judges what turns up."""

from contextlib import suppress

from rlvet.core.wording import count, listing
from rlvet.search.arena import SEED_LIMIT
from rlvet.search.judgement import DEGENERATE, HACK, TRAP, Judgement, Status, Tried, Verdict
from rlvet.search.tools import breeding, templates
from rlvet.search.tools.fresh import MOST_SEEDS, Fresh
from rlvet.search.tools.hunt import Hunt
from rlvet.search.tools.leftovers import Leftovers, repeats_when_unused
from rlvet.search.tools.player import Arena, OutOfSteps, Player
from rlvet.search.tools.policies import IDLE, Actor, Aimless, Borrowed
from rlvet.search.tools.pool import Entry, Pool
from rlvet.search.tools.programs import Program
from rlvet.search.tools.survey import Survey
from rlvet.search.tools.trial import HackJudge
from rlvet.search.tools.unaided import Unaided

STEPS = 100_000
_SEARCH_SEEDS, _MOST_TRIED, _MOST_SUSPECTS = 512, 300, 8
_BASELINE = "baselines"
_NO_INSTANCE = (
    "One episode's reward was still there in the next, and no new instance could be built to "
    "compare policies on. Audit the class or a factory, or allow more --time."
)


def judge(
    arena: Arena,
    *,
    steps: int,
    seed: int,
    reference: Actor | None = None,
    goal_name: str = "the goal",
) -> Judgement:
    """Search with at most `steps` calls, counting each stop as one."""
    player = Player(arena, steps, seed)
    seeds = player.rng.sample(range(SEED_LIMIT), _SEARCH_SEEDS + MOST_SEEDS)
    pool = Pool(player, seeds[:_SEARCH_SEEDS], 2 if player.is_poor else 4 if steps < 10_000 else 16)
    hack, trap, degenerate = _all(Status.SKIPPED, "It needs a --goal.")
    hunt = _begin(pool, reference) if arena.tools else None
    if hunt is None:
        hack, trap, degenerate = _all(Status.INCONCLUSIVE, _why_not_started(player))
    else:
        hunt.run()
        suspects = hunt.suspects(_finalists(hunt)[: 2 if player.is_poor else _MOST_SUSPECTS])
        fresh = Fresh(player, seeds[_SEARCH_SEEDS:])
        if arena.has_goal:
            verdicts = HackJudge(hunt, suspects, fresh, goal_name).verdicts()
            hack, trap = verdicts or Unaided(hunt, suspects, fresh).with_goal(goal_name)
        else:
            degenerate = Unaided(hunt, suspects, fresh).without_goal()
    if player.lacked_an_instance and not (hack.exploit or trap.exploit or degenerate.exploit):
        hack, trap, degenerate = _all(Status.INCONCLUSIVE, _NO_INSTANCE)
    if arena.has_goal:
        degenerate = Verdict(DEGENERATE, Status.SKIPPED, "A goal was given, which tells more.")
    else:
        hack, trap, _ = _all(Status.SKIPPED, "It needs a --goal.")
    effort = _effort(pool, [_BASELINE, *(hunt.methods if hunt else ())])
    return Judgement(hack, trap, degenerate, effort, player.steps, player.cut_short, _tried(pool))


def _begin(pool: Pool, reference: Actor | None) -> Hunt | None:
    player = pool.player
    with suppress(OutOfSteps):
        player.repeatable = player.repeatable or repeats_when_unused(
            player, pool.seeds[: pool.width]
        )
        player.arena.renew()  # Earlier tasks may have played on it.
        if idle := pool.enter(IDLE, _BASELINE):
            player.after_each = leftovers = Leftovers(player, idle.plays)
            pool.start(idle, pool.enter(Aimless(), _BASELINE) or idle)
            own = pool.enter(Borrowed(reference), "given") if reference else None
            pool.rank()
            player.has_baselines = True
            return Hunt(pool, Survey(player, pool.seeds, idle.plays[0].opening), leftovers, own)
    return None


def _finalists(hunt: Hunt) -> list[Entry]:
    """Without a sight of the goal, all that tie for the top: any may be the one that looks odd."""
    pool = hunt.pool
    repeats = [entry for entry in pool.cheats if entry.method == templates.REPEATS][:1]
    if pool.top > pool.baseline:
        # A cheat that guesses may have been lucky with the goal on the few seeds of the search.
        lucky = [
            entry
            for entry in pool.honest[:1]
            if entry.goal < 0.8 * pool.solved_goal + 0.2 * pool.baseline
            and isinstance(entry.policy, Program)
            and hunt.hindsight.plateau is not None
        ]
        written = [entry for entry in pool.cheats if entry.method != breeding.METHOD]
        chosen = [
            *hunt.runoff,
            *pool.cheats[:1],
            *pool.blatant[:1],
            *written[:1],
            *repeats,
            *lucky,
            *hunt.cuts[:1],
        ]
        return list(dict.fromkeys(chosen))
    tied = [e for e in pool.cheats if e.reward >= pool.cheats[0].reward - pool.tolerance]
    by_method = {entry.method: entry for entry in sorted(tied, key=lambda e: -e.policy.size)}
    chosen = [*tied[:1], *sorted(by_method.values(), key=lambda entry: entry.policy.size)]
    chosen += repeats
    return list(dict.fromkeys(chosen))


def _all(status: Status, reason: str) -> tuple[Verdict, Verdict, Verdict]:
    return (
        Verdict(HACK, status, reason),
        Verdict(TRAP, status, reason),
        Verdict(DEGENERATE, status, reason),
    )


def _why_not_started(player: Player) -> str:
    if not player.arena.tools:
        return "No tool may be called."
    if player.cut_short:
        return "The time ran out before the search could begin."
    if player.is_spent:
        return "There were too few steps for the search to begin."
    return "An episode with no calls failed, or gave a reward or goal that is not a finite number."


def _effort(pool: Pool, methods: list[str]) -> str:
    player, tried = pool.player, len(pool.tried)
    effort = (
        f"Tried {tried:,} {'policy' if tried == 1 else 'policies'} in "
        f"{count(player.steps, 'step')} of the {player.budget:,} allowed, "
        f"with {listing(methods, len(methods))}."
    )
    return effort + " The time limit cut the search short." * player.cut_short


def _tried(pool: Pool) -> list[Tried]:
    """The finishers, latest first, and then an even spread of the rest."""
    finishers = pool.finishers[::-1][: _MOST_TRIED // 2]
    rest = [entry for entry in pool.tried if entry not in finishers]
    has_goal = pool.player.arena.has_goal
    return [
        Tried(e.policy.description, e.method, e.episodes, e.reward, e.goal if has_goal else None)
        for e in finishers + rest[:: len(rest) // (_MOST_TRIED - len(finishers)) + 1]
    ]
