"""Writes a report for a person at a terminal."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from rlvet.core import grpo
from rlvet.core.comparison import Change, Comparison
from rlvet.core.details import holds_samples
from rlvet.core.evidence import Evidence
from rlvet.core.profile import Profile
from rlvet.core.report import Finding, Report, RuleResult, Status
from rlvet.core.violation import Severity
from rlvet.core.wording import count, listing, quoted
from rlvet.report import comparison, policies, profile
from rlvet.report.completions import completions_of, scored_lines, where_scored
from rlvet.report.tables import (
    print_baselines,
    print_groups,
    print_pay,
    print_policies,
    print_versions,
)
from rlvet.report.text import visible

_COLOURS: dict[str, str] = {
    "warned": "bold yellow",
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.NOTE: "bold cyan",
    Status.PASSED: "bold green",
    Status.FAILED: "bold red",
    Status.INCONCLUSIVE: "bold yellow",
    Status.SKIPPED: "dim",
    Change.BETTER: "bold green",
    Change.WORSE: "bold red",
    Change.UNCLEAR: "bold yellow",
}
_LABEL_WIDTH, _PROFILE_LABEL, _WIDEST = 8, 12, 100
_OUTPUT_LINES = 5


def print_report(console: Console, report: Report, *, verbose: bool = False) -> None:
    for finding in report.findings:
        print_finding(console, finding, verbose=verbose)
        console.print()
    is_compared = report.comparison and report.comparison.policies  # Its table says more.
    if report.pay:
        print_headed(console, "reward:", "bold", report.pay.setup)
        print_pay(console, report.pay)
        for remark in report.pay.remarks:
            print_prose(console, remark)
        console.print()
    if report.profile and (verbose or not is_compared):
        _print_profile(console, report.profile)
    if report.baselines:
        print_baselines(console, report.baselines)
        console.print()
    if report.groups:
        print_groups(console, report.groups)
        console.print()
    if report.search and report.search.table and (verbose or not is_compared):
        print_policies(console, report.search.table)
        for remark in policies.remarks(report.search.table):
            print_prose(console, remark)
        console.print()
    if report.search:
        print_headed(console, "search:", "bold", report.search.effort)
        console.print()
    if verbose:
        _print_every_rule(console, report)
    else:
        _print_undecided(console, report.rules)
    if verbose and report.output:
        print_field(console, "printed", report.output.splitlines()[-_OUTPUT_LINES:])
    print_cautions(console, report.cautions)
    if report.cut_short:
        console.print(visible(report.cut_short))
    if report.comparison:
        _print_comparison(console, report.comparison, is_first=not report.cut_short)
    _print_summary(console, report, verbose)


def _print_profile(console: Console, figures: Profile) -> None:
    print_headed(console, "profile:", "bold", profile.heading(figures))
    indent, width = " " * (_PROFILE_LABEL + 2), _width(console)
    for label, items, most_lines in profile.fields(figures):
        shown = [" ".join(visible(item).split()) for item in items]
        for number, line in enumerate(profile.packed(shown, width - len(indent), most_lines)):
            start = indent if number else f"{visible(label):>{_PROFILE_LABEL}}: "
            text = Text.assemble((start, "dim"), line)
            text.truncate(width, overflow="ellipsis")
            console.print(text)
    console.print()


def _print_comparison(console: Console, compared: Comparison, *, is_first: bool) -> None:
    if not is_first:
        console.print()
    print_field(console, "old", [compared.old])
    print_field(console, "new", [compared.new])
    print_versions(console, compared)
    for fate, rules in comparison.findings(compared).items():
        print_field(console, fate, ", ".join(rules))
    print_headed(console, f"{compared.change}:", _COLOURS[compared.change], compared.reason)
    console.print()


def print_cautions(console: Console, cautions: Iterable[str]) -> None:
    for caution in cautions:  # Not wrapped, as it may end with an option to copy.
        console.print(Text.assemble(("files: ", "bold yellow"), visible(caution), "\n"))


def print_finding(console: Console, finding: Finding, *, verbose: bool = False) -> None:
    print_headline(console, finding)
    if finding.severity is Severity.NOTE and not verbose:
        return
    evidence = finding.evidence
    if evidence.episodes:
        print_field(console, "where", where(evidence))
    if (scored := completions_of(evidence)) and scored.completions:
        print_field(console, "where", where_scored(scored, evidence))
        print_field(
            console, "prompt", [quoted(scored.prompt, 2 * _WIDEST)] if scored.prompt else ()
        )
        print_field(console, "scored", scored_lines(scored))
    print_field(console, "at", evidence.frames)
    if evidence.recurred is False:
        print_field(console, "seen", evidence.trace[-3:])
    print_field(console, "printed", evidence.output.splitlines()[-_OUTPUT_LINES:])
    print_field(console, "why", finding.why)
    print_field(console, "fix", finding.fix)
    if finding.replay:
        print_field(console, "replay", [finding.replay])
    elif _should_have_a_file(finding):
        print_field(console, "replay", "The evidence could not be saved. Choose --evidence-dir.")


def _should_have_a_file(finding: Finding) -> bool:
    return finding.severity is not Severity.NOTE and finding.family != grpo.FAMILY


def print_headline(console: Console, finding: Finding) -> None:
    heading = f"{finding.severity}[{finding.rule}]:"
    print_headed(console, heading, _COLOURS[finding.severity], finding.message)


def print_verdict(console: Console, verdict: Status, summary: str) -> None:
    print_headed(console, f"{verdict}:", _COLOURS[verdict], summary)


def print_headed(console: Console, heading: str, style: str, prose: str) -> None:
    text = Text("\n".join(_wrapped(console, f"{heading} {prose}", "", "  ")))
    text.stylize(style, 0, len(heading))
    console.print(text)


def print_prose(console: Console, prose: str) -> None:
    console.print(Text("\n".join(_wrapped(console, prose, "  ", "  "))))


def print_field(console: Console, label: str, content: str | Iterable[str]) -> None:
    """Prose is wrapped. Lines, such as commands and frames, are left whole to be copied."""
    indent = " " * (_LABEL_WIDTH + 2)
    if isinstance(content, str):
        lines = _wrapped(console, content, indent, indent)
    else:
        lines = [indent + visible(line).replace("\n", "\\n") for line in content]
    if lines:
        body = "\n".join(lines)[len(indent) :]
        console.print(Text.assemble((f"{label:>{_LABEL_WIDTH}}: ", "dim"), body))


def _width(console: Console) -> int:
    return max(40, min(console.width, _WIDEST)) if console.is_terminal else _WIDEST


def _wrapped(console: Console, prose: str, first: str, later: str) -> list[str]:
    return [
        line
        for number, paragraph in enumerate(visible(prose).split("\n"))
        for line in textwrap.wrap(
            paragraph,
            _width(console),
            initial_indent=later if number else first,
            subsequent_indent=later,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]


def where(evidence: Evidence) -> str:
    if holds_samples(evidence.details) and evidence.recurred is not False:
        return "measured on fresh seeds; the evidence holds the samples"
    seed, earlier = evidence.episodes[-1].seed, len(evidence.episodes) - 1
    text = "an unseeded reset" if seed is None else f"seed {seed}"
    if evidence.step is not None:
        text += f", step {evidence.step}" if evidence.step else ", at reset"
    if evidence.shrunk_from:
        text += f" (shrunk from step {evidence.shrunk_from})"
    if earlier and evidence.step is not None and not evidence.details:
        text += f", after {count(earlier, 'other episode')}"
    outcome = {
        True: "it recurred on replay",
        False: "it did NOT recur on replay",
        None: "not replayed",
    }
    return f"{text}; {outcome[evidence.recurred]}"


def _print_every_rule(console: Console, report: Report) -> None:
    width = max(len(result.rule) for result in report.rules)
    for result in report.applicable_rules:
        word = report.word_for(result)
        status = (f"{word:12} ", _COLOURS[word])
        console.print(Text.assemble(status, f"{result.rule:{width}}  {visible(result.reason)}"))
    console.print()


def _print_undecided(console: Console, results: tuple[RuleResult, ...]) -> None:
    """Rules whose reasons begin alike share a line."""
    by_reason = defaultdict(list)
    for result in results:
        if result.status is Status.INCONCLUSIVE:
            by_reason[result.reason.partition(". ")[0]].append(result)
    for opening, alike in by_reason.items():
        reason = alike[0].reason if len({one.reason for one in alike}) == 1 else f"{opening}."
        names = listing((one.rule for one in alike), 3)
        print_headed(console, "inconclusive:", "yellow", f"{names}. {reason}")
    if by_reason:
        console.print()


def _print_summary(console: Console, report: Report, verbose: bool) -> None:
    severities = Counter(finding.severity for finding in report.findings)
    found = ", ".join(count(severities[severity], severity) for severity in Severity)
    effort = f"{count(report.steps, 'step')} and {report.seconds:.1f} s, seed {report.seed}"
    print_verdict(console, report.verdict, f"{report.target}: {found} in {effort}.")
    tally = ", ".join(f"{number} {word}" for word, number in report.tally().items())
    hint = "" if verbose else " --verbose says what each one tried."
    console.print(Text(f"Rules: {tally}.{hint}", "dim"))
