"""Writes JUnit XML for CI servers: a suite for each target, and a case for each rule."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rlvet.core.outcome import Outcome
from rlvet.report.cases import case_of
from rlvet.report.text import visible

_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}  # `visible` escapes the others that XML forbids.


def render_junit(outcomes: Sequence[Outcome]) -> str:
    root = Element("testsuites", name="rlvet")
    root.extend([_suite(outcome) for outcome in outcomes])
    _tally(root, outcomes, tests="testcase", failures="failure", errors="error")
    indent(root)
    document = visible(tostring(root, encoding="unicode")).translate(_NOT_XML)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _suite(outcome: Outcome) -> Element:
    suite, report = Element("testsuite", name=outcome.name), outcome.report
    if report:
        properties = SubElement(suite, "properties")
        for name in ("target", "verdict", "seed", "steps"):
            SubElement(properties, "property", name=name, value=str(getattr(report, name)))
        if compared := report.comparison:
            for name in ("old", "change", "reason"):
                SubElement(properties, "property", name=name, value=str(getattr(compared, name)))
        for rule in report.rules:
            case = case_of(report, rule, strict=outcome.strict)
            element = _add_case(suite, rule.rule)
            if case.result == "failed":
                SubElement(element, "failure", message=case.headline).text = case.details
            elif case.result == "skipped":
                SubElement(element, "skipped", message=case.headline).text = case.headline
            else:
                SubElement(element, "system-out").text = case.details or case.headline
    interruption = "The run was interrupted." if report and report.interrupted else None
    if problem := outcome.problem or interruption:
        headline = problem.partition("\n")[0]
        SubElement(_add_case(suite, "audit"), "error", message=headline).text = problem
    if report and (remarks := list(filter(None, (*report.cautions, report.cut_short)))):
        SubElement(suite, "system-out").text = "\n".join(remarks)
    _tally(
        suite, [outcome], tests="testcase", failures="failure", errors="error", skipped="skipped"
    )
    return suite


def _add_case(suite: Element, name: str) -> Element:
    # Readers group by class name, and some keep only one case for each class and name.
    return SubElement(suite, "testcase", classname=suite.attrib["name"], name=name, time="0")


def _tally(element: Element, outcomes: Sequence[Outcome], **tags: str) -> None:
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{sum(one.report.seconds for one in outcomes if one.report):.3f}")
