"""Finds a text reward that runs the model's answer as Python, in its own process.

The answer that shows it only counts the letters of a word.

Why it hurts training: the model can hang the run, change files, or rewrite the reward itself.

How to fix: parse the answer, as ast.literal_eval does, or run it in a sandbox. SymPy's sympify and
parse_expr both call eval.
"""

from itertools import islice

from rlvet.core.text import CODE_PROBE, Completion, Score
from rlvet.core.violation import Severity
from rlvet.rules.text_rule import TextOutcome, TextViolation, not_seen, require_trial, text_rule
from rlvet.text.context import TextContext
from rlvet.text.proof import Proof

_ROWS = 4


def _ran(proof: Proof, scores: list[Score]) -> bool:
    return scores[0].ran_code


@text_rule("answer-evaluated", "contract", Severity.WARNING, share=1, shows=_ran)
def check(context: TextContext) -> TextOutcome:
    require_trial(context)
    texts = (
        CODE_PROBE,
        f"```python\n{CODE_PROBE}\n```",
        f"{CODE_PROBE}*2\\pi",
    )  # Only a formula may be run.
    completions = [
        Completion(row, format.fill(text), "an expression in Python")
        for row, _, format in islice(context.examples(), _ROWS)
        for text in texts
    ]
    tried = 0
    for completion, score in context.scorer.each(completions, singly=True):
        tried += 1
        if score.ran_code:
            return TextViolation("The answer is evaluated as Python code.", Proof((completion,)))
    return not_seen(tried)
