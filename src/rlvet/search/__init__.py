"""Searches for a policy that earns the reward without doing the task, and judges what it finds.

The modules here serve every kind of target. A search goes through them in this order:

    player        plays a policy on a seed, within the budget
    race          compares the policies that generators propose, on a few shared seeds
    confirmation  plays the finalists on seeds that the race never saw
    judge         looks for a witness with `hack_criteria`, and for a ceiling with `ceilings`
    conclusion    makes a `SearchResult` of the verdicts

Each kind of target has a package, named in `registry`, with its generators and its way to play.
The words "witness" and "ceiling" are defined in `ceilings`.
"""

from rlvet.search.results import Ceiling, EpisodeScore, HackVerdict, SearchResult

__all__ = ["Ceiling", "EpisodeScore", "HackVerdict", "SearchResult"]
