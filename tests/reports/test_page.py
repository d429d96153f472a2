"""The HTML report in a real browser. These run where Chromium and the `reports` dependency group are installed."""

import shutil

import pytest

from mcptaint.findings import Severity
from mcptaint.readers.skips import Skip
from mcptaint.reports import render


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and afterwards checks that it raised no error and asked for nothing else."""
    page, path, events = browser.new_page(offline=True), tmp_path / "report.html", []
    for kind in ("pageerror", "console", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))

    def open_report(report):
        path.write_text(render(report, "html"), "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def test_an_arrow_joins_the_value_at_both_ends(show, report, finding):
    page = show(report(finding(step=40)))
    assert page.locator("mark").all_inner_texts() == ["XX00", "XX00"]
    arrow, source, sink = (page.locator(name).bounding_box() for name in (".arrow", ".source", ".sink"))
    assert source["y"] < arrow["y"] < source["y"] + source["height"]
    assert sink["y"] < arrow["y"] + arrow["height"] < sink["y"] + sink["height"]
    shown = page.locator(".event").count()
    page.locator(".gap button").first.click()
    assert page.locator(".event").count() > shown


def test_five_thousand_findings_can_be_filtered_and_paged(show, report, finding):
    spread = [finding(session=f"s{number}") for number in range(2500)]
    piled = [
        finding(step=step, session="long", fingerprint=f"p{step}", rule="MCPS003", severity=Severity.CRITICAL)
        for step in range(3, 2503)
    ]
    page = show(report(*spread, *piled))
    assert page.inner_text("#count") == "5,000 findings in 2,501 sessions"
    assert page.locator("*").count() < 3000
    page.locator("main > button").click()
    assert page.locator("section").count() == 40
    page.select_option("#severity", "high")
    assert page.inner_text("#count") == "2,500 findings in 2,500 sessions"
    page.select_option("#severity", "")
    page.select_option("#rule", "MCPS003")
    page.get_by_text("Next").click()
    assert "7–12 of 2,500" in page.inner_text(".pages")
    page.fill("#search", "p2502")
    assert page.inner_text("#count") == "1 finding in 1 session"


def test_markup_stays_text(show, report, finding):
    markup = "</script><!--<script>alert(1)</script><img src=x onerror=alert(1)>"
    spans = tuple(span._replace(excerpt=markup, label=markup, path=markup) for span in finding().spans)
    found = finding(session=markup, message=markup, spans=spans, reasons=(markup,), diff=markup)
    page = show(report(found, skipped=[Skip(markup, 1, markup)]))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert markup in page.inner_text("h2")
    assert markup in page.inner_text("header")
