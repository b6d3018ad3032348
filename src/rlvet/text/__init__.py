"""Makes up completions for a reward on text, and has them scored. No user code runs here.

An audit goes through these in order:

    scorer        batches, the budget, and a record of every failed call
    discovery     which column is the answer, and which format is paid (with `formats`, `asked`)
    calling       the same completions twice, in another order, and on another thread
    answer_key    what the right answer earns on every row, beside a wrong one

The rules in `rules/text` then read a `TextContext`. Their completions come from `wrong_answers`,
`spellings`, `malformed`, `prose`, `search` and `log`, and each finding rests on a `Proof`.
"""
