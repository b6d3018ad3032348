"""Words the completions that are a text reward's evidence, and its table of pay."""

from contextlib import suppress
from os.path import commonprefix

from rlvet.core.details import SavedCompletion, TextDetails
from rlvet.core.evidence import Evidence
from rlvet.core.pay import PayRow, PayTable
from rlvet.core.wording import figure, listing, quoted

_MOST_SHOWN, _BEFORE_A_DIFFERENCE = 4, 25


def completions_of(evidence: Evidence) -> TextDetails | None:
    with suppress(ValueError):  # A report that was edited by hand is still shown.
        return TextDetails.read(evidence.details)
    return None


def where_scored(scored: TextDetails, evidence: Evidence) -> str:
    parts = [scored.where]
    if scored.shrunk_from:
        parts[0] += f" (shrunk from {scored.shrunk_from:,} characters)"
    if evidence.recurred is not None:
        parts.append("it recurred" if evidence.recurred else "it did NOT recur")
    if scored.terms:
        parts.append(f"the pay shown is from {listing(scored.terms)}")
    return "; ".join(parts)


def shown(scored: TextDetails) -> list[SavedCompletion]:
    return list(dict.fromkeys(scored.completions))[:_MOST_SHOWN]


def scored_lines(scored: TextDetails) -> list[str]:
    pays = [pay_of(one.pay) if one.pay is not None else "" for one in shown(scored)]
    width = max(map(len, pays))
    texts = [one.text for one in shown(scored)]
    # A long text is cut in the middle, which must not be where they differ.
    shared = len(commonprefix(texts)) - _BEFORE_A_DIFFERENCE  # noqa: RUF071
    if len(texts) > 1 and shared > 0 and any("…" in quoted(text) for text in texts):
        texts = [f"…{text[shared:]}" for text in texts]
    return [
        f"{pay:>{width}} {quoted(text)}  ({one.label.rstrip(',')})".lstrip(" " * (not width))
        for pay, text, one in zip(pays, texts, shown(scored), strict=True)
    ]


def pay_of(pay: float | None) -> str:
    return "-" if pay is None else figure(pay)


def headings(table: PayTable) -> list[str]:
    """A lone term is the total."""
    return [*(table.terms if len(table.terms) > 1 else ()), "total", "paid in full"]


def cells(row: PayRow) -> list[str]:
    in_full = "" if row.paid_in_full is None else f"{row.paid_in_full:,} of {row.rows:,}"
    return [*map(pay_of, row.terms if len(row.terms) > 1 else ()), pay_of(row.total), in_full]
