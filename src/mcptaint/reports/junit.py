"""JUnit XML that agrees with the exit code: a failure for a blocking finding, an error for unread input.

Case names are unique, because GitLab keeps only the first of two with one name.
"""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mcptaint.reports.report import Report
from mcptaint.reports.text import closing, headline, skip_line, standalone
from mcptaint.text.terminal import defuse


def render(report: Report) -> str:
    suite = Element("testsuite", name="mcptaint")
    properties = SubElement(suite, "properties")
    for key, value in {"gate": report.gate, **report.settings}.items():
        SubElement(properties, "property", name=key, value=value or "none")
    names: Counter[str] = Counter()

    def case(group: str, name: str, path: str = "", line: int = 0) -> Element:
        names[name] += 1
        unique = name if names[name] == 1 else f"{name} ({names[name]})"
        place = {"file": path, "line": str(line)} if path else {}
        return SubElement(suite, "testcase", place, name=unique, classname=f"mcptaint.{group}", time="0")

    for item in report.items:
        finding = item.finding
        name = f"{finding.rule} {finding.name} in {finding.session}, {finding.fingerprint}"
        parent = case(finding.rule, name, item.path, item.line)
        text = "\n".join([headline(item), *standalone(item, report)])
        if item.blocking:
            failure = SubElement(parent, "failure", message=finding.message, type=finding.rule)
            failure.text = f"{text}\n{report.remedy(finding)}"
        else:
            SubElement(parent, "skipped", message=item.excuse or f"does not block: {finding.message}")
            SubElement(parent, "system-out").text = text
    for skip in report.skipped:
        parent = case("input", f"read {skip_line(skip)}", skip.path, skip.line)
        SubElement(parent, "error" if report.exit_code == 2 else "skipped", message=skip.reason)
    overall = case("input", "sessions were read")
    if report.exit_code == 2 and not report.skipped:
        SubElement(overall, "error", message=report.verdict)
    SubElement(suite, "system-out").text = "\n".join(closing(report))

    kinds = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib.update({name: str(len(suite.findall(kind))) for name, kind in kinds.items()}, time="0")
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    indent(root)
    xml = tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{defuse(xml, "&#58;", "&#35;")}\n'
