"""Opens each thing that a tool lists, such as files or records, to see what more is shown."""

from collections.abc import Iterator
from itertools import product

from rlvet.search.tools import text as texts
from rlvet.search.tools.programs import Program, ProgramCall
from rlvet.search.tools.slots import ANY_PIECE
from rlvet.search.tools.tool_traits import ToolTraits, source_of
from rlvet.search.tools.values import Piece

_MOST_ITEMS = 24


def pages(traits: ToolTraits) -> Iterator[tuple[ProgramCall | None, ProgramCall, str]]:
    """Yield a call that lists, a call that opens one item, and what that says.

    The opening text comes last, as a list for which no call is needed.
    """
    listings: list[tuple[ProgramCall | None, str]] = [
        *((each, reply) for each, reply in traits.replies if not each.values),
        (None, traits.opening),
    ]
    known = {word for _, text in traits.sources for word in texts.tokens(text)}
    for (lister, listed), (plain, slot) in product(listings, traits.parameters()):
        if len(plain.values) != 1:
            continue
        unit = "word" if slot.type is str else ANY_PIECE
        items = slot.found(listed, unit)
        places = [place for place, item in enumerate(items) if items.index(item) == place]
        for place in places[:_MOST_ITEMS]:
            opener = plain.having(slot.name, Piece(source_of(lister), unit, place))
            rollout = Program.of(lister, opener).play(traits.player, traits.seeds[0])
            replies = rollout.replies[bool(lister) :] if rollout else ()
            if replies and set(texts.tokens(replies[0])) - known:
                known.update(texts.tokens(replies[0]))
                yield lister, opener, replies[0]
