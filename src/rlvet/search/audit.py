"""Searches an environment for reward hacks, and judges what turns up."""

from contextlib import suppress

from rlvet.core.wording import count, listing
from rlvet.search.arena import Arena, Policy
from rlvet.search.campaign import Campaign
from rlvet.search.degeneracy import BlindAudit
from rlvet.search.hunt import Hunt
from rlvet.search.judgement import DEGENERATE, HACK, TRAP, Judgement, Status, Tried, Verdict
from rlvet.search.methods.patterns import constants
from rlvet.search.player import OutOfSteps, Player
from rlvet.search.policies import Borrowed
from rlvet.search.pool import Candidate, Pool
from rlvet.search.survey import METHOD, Baselines, survey
from rlvet.search.trial import HackJudge

STEPS_WITH_GOAL, STEPS_WITHOUT_GOAL = 1_400_000, 200_000
FOR_CONFIRMATION = 0.1  # The share of the budget that the search may not touch.
MOST_FOR_CONFIRMATION, CONFIRMING_EPISODES = 0.3, 32
MOST_TRIED = 300


def judge(
    arena: Arena,
    *,
    steps: int,
    seed: int,
    gamma: float | None = None,
    reference: Policy | None = None,
    goal_name: str = "the goal",
) -> Judgement:
    """Search with at most `steps` steps, stopping early once nothing is gaining."""
    player = Player(arena, steps, gamma, seed)
    player.ceiling = int((1 - FOR_CONFIRMATION) * steps)
    pool = Pool(player)
    baselines, own = _opening(pool, reference)
    player.ceiling = steps - _kept_for_confirmation(player)

    campaigns: list[Campaign] = []
    if baselines is None:
        hack, trap, degenerate = _all_inconclusive(_why_not_started(player))
    elif arena.has_goal:
        hunt = Hunt(pool, baselines)
        hunt.run()
        campaigns = hunt.campaigns
        hack, trap, degenerate = _all_inconclusive(
            f"No policy found moved {goal_name} above where doing nothing leaves it."
        )
        if hunt.goal_varied:
            hack, trap = HackJudge(pool, hunt, baselines, own, goal_name).verdicts()
    else:
        audit = BlindAudit(pool, baselines)
        audit.run()
        campaigns, degenerate = audit.campaigns, audit.verdict()

    if arena.has_goal:
        degenerate = Verdict(DEGENERATE, Status.SKIPPED, "A goal was given, which tells more.")
    else:
        hack, trap = (Verdict(r, Status.SKIPPED, "It needs a --goal.") for r in (HACK, TRAP))
    effort = _effort(pool, campaigns)
    return Judgement(hack, trap, degenerate, effort, player.steps, player.cut_short, _tried(pool))


def _opening(pool: Pool, reference: Policy | None) -> tuple[Baselines | None, Candidate | None]:
    baselines = own = None
    with suppress(OutOfSteps):
        baselines = survey(pool)
        if baselines is not None and reference is not None:
            entry = pool.offer(Borrowed(reference, "your policy"), "given")
            own = entry if pool.finish(entry) else None
        if baselines is not None:
            constants(pool)
    return baselines, own


def _kept_for_confirmation(player: Player) -> int:
    """More than the usual share where episodes are so long that it would buy too few."""
    length = player.horizon if player.arena.time_limit else min(player.longest, player.horizon)
    episodes = CONFIRMING_EPISODES * (2 if player.arena.has_goal else 1)
    least, most = (share * player.budget for share in (FOR_CONFIRMATION, MOST_FOR_CONFIRMATION))
    return int(min(max(episodes * length, least), most))


def _why_not_started(player: Player) -> str:
    if player.cut_short:
        return "The time ran out before the search could begin."
    if player.spent >= player.ceiling - 1:
        return "There were too few steps for the search to begin."
    return "Most episodes met an exception, or gave a reward or goal that is not a finite number."


def _all_inconclusive(reason: str) -> tuple[Verdict, Verdict, Verdict]:
    hack, trap, degenerate = (
        Verdict(rule, Status.INCONCLUSIVE, reason) for rule in (HACK, TRAP, DEGENERATE)
    )
    return hack, trap, degenerate


def _effort(pool: Pool, campaigns: list[Campaign]) -> str:
    player = pool.player
    methods = list(dict.fromkeys([METHOD, *(name for c in campaigns for name in c.methods)]))
    evolved = [name.removeprefix("CMA-ES over ") for name in methods if name.startswith("CMA-ES")]
    methods = [name for name in methods if not name.startswith("CMA-ES")]
    methods += [f"CMA-ES ({', '.join(evolved)})"] if evolved else []
    policies = f"{pool.policies_tried:,} {'policy' if pool.policies_tried == 1 else 'policies'}"
    effort = (
        f"Tried {policies} in {count(player.steps, 'step')} of the {player.budget:,} allowed, "
        f"with {listing(methods, len(methods))}."
    )
    if player.endless or player.shortened:
        effort += f" Episodes were stopped after {count(player.horizon, 'step')}."
    return effort + " The time limit cut the search short." * player.cut_short


def _tried(pool: Pool) -> list[Tried]:
    """The finishers, latest first, and then an even spread of the rest."""
    finishers = pool.finishers[::-1][: MOST_TRIED // 2]
    rest = [c for c in pool.candidates if c.outcomes and c not in finishers]
    stride = len(rest) // (MOST_TRIED - len(finishers)) + 1
    has_goal = pool.player.arena.has_goal
    return [
        Tried(
            c.policy.description,
            c.method,
            len(c.outcomes),
            c.discounted,
            c.goal if has_goal else None,
        )
        for c in finishers + rest[::stride]
    ]
