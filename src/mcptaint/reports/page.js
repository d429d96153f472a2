// Log text is hostile: it enters the page only as text nodes, through `make`.
// The page holds a few sessions and a few findings of each at a time, however many there are.

const { sessions, remedies } = JSON.parse(document.getElementById("data").textContent);
const SESSIONS_AT_ONCE = 20;
const FINDINGS_AT_ONCE = 6;
const main = document.querySelector("main");
const findings = sessions.flatMap((session) => session.findings);
const filters = ["rule", "severity", "status"].map((id) => document.getElementById(id));
const search = document.getElementById("search");
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(text, action) {
  const element = make("button", "", text);
  element.addEventListener("click", action);
  return element;
}

function quote(span) {
  const [before, value, after] = span.pieces;
  const head = make("div", "head", make("b", "", span.label), make("span", "place", span.place));
  return make("div", "quote", head, make("code", "", before, value && make("mark", "", value), after));
}

function card(finding) {
  const blocks = finding.status === "blocking";
  const diff = finding.diff.split("\n").map((line) => make("div", { "+": "added", "-": "removed" }[line[0]], line));
  const facts = [
    !blocks && `severity ${finding.severity}`,
    `confidence ${finding.confidence}`,
    finding.repeats && `repeated ${count(finding.repeats, "time")}`,
    finding.excuse,
    `fingerprint ${finding.fingerprint}`,
  ];
  const remedy = remedies[finding.rule];
  return make(
    "div",
    `finding ${finding.status}`,
    make("span", "badge", blocks ? finding.severity : finding.status),
    make("b", "", ` ${finding.rule} ${finding.name} `),
    finding.message,
    ...finding.spans.filter((span) => span.step < 0).map(quote),
    make("ul", "", ...finding.reasons.map((reason) => make("li", "", reason))),
    finding.diff && make("pre", "", ...diff),
    make("div", "facts", facts.filter(Boolean).join(" · ")),
    remedy && make("details", "", make("summary", "", "What to do"), remedy),
  );
}

// Several findings often quote one passage. A minor quote is left out if another already shows its words.
function distinct(spans) {
  const kept = [];
  const shows = (other, span) =>
    other.label === span.label &&
    (span.minor ? other.pieces.join("").includes(span.pieces[1]) : other.pieces[1] === span.pieces[1]);
  for (const span of spans.toSorted((a, b) => a.minor - b.minor)) {
    if (!kept.some((other) => shows(other, span))) kept.push(span);
  }
  return kept;
}

function event(step, spans, cards) {
  const body = spans.length
    ? distinct(spans).map(quote)
    : [step && quote({ label: step.label, place: step.place, pieces: [step.text, "", ""] })];
  const kind = step?.kind ?? "event";
  const role = ["sink", "source"].find((role) => spans.some((span) => span.role === role)) ?? "";
  return make("div", `event ${kind} ${role}`, make("span", "kind", kind), make("div", "body", ...body, ...cards));
}

// Each event is a row of a grid and each arrow spans rows, so nothing has to be measured.
function timeline(session, shown, everything) {
  const spans = shown.flatMap((finding) => finding.spans).filter((span) => span.step >= 0);
  const involved = new Set([...spans, ...shown].map((each) => each.step));
  const known = Object.keys(session.steps).map(Number);
  const prompts = known.filter((index) => session.steps[index].kind === "user");
  const requests = shown.map((finding) => prompts.findLast((index) => index < finding.step) ?? finding.step);
  const context = everything || session.length <= 8 ? known : requests;
  const visible = new Set([...involved, ...context]);
  // A gap of one event would take as much room as the event.
  const between = known.filter((index) => visible.has(index - 1) && visible.has(index + 1));
  const grid = make("div", "timeline");
  const rows = new Map();
  let previous = -1;
  const add = (element) => {
    grid.append(element);
    element.style.gridRow = grid.childElementCount;
  };
  const gapUpTo = (index) => {
    const from = previous;
    if (index <= from + 1) return;
    const text = count(index - from - 1, "event");
    const expand = () => grid.replaceWith(timeline(session, shown, true));
    const more = known.some((each) => each > from && each < index);
    add(make("div", "gap", more ? button(`Show more (${text})`, expand) : `${text} left out`));
  };
  for (const index of [...new Set([...visible, ...between])].sort((a, b) => a - b)) {
    gapUpTo(index);
    const here = (each) => each.step === index;
    add(event(session.steps[index], spans.filter(here), shown.filter(here).map(card)));
    rows.set(index, grid.childElementCount);
    previous = index;
  }
  gapUpTo(session.length);

  const arrows = new Map();
  for (const finding of shown) {
    for (const span of finding.spans) {
      const key = `${rows.get(span.step)} / ${rows.get(finding.step)}`;
      const flows = span.role === "source" && span.step >= 0 && span.step < finding.step;
      if (flows && !arrows.has(key)) arrows.set(key, make("div", `arrow ${finding.status}`));
    }
  }
  [...arrows].forEach(([key, arrow], lane) => {
    arrow.style.gridRow = key;
    arrow.style.setProperty("--lane", lane % 6);
    grid.append(arrow);
  });
  return grid;
}

function section(session, matching, from = 0) {
  const shown = matching.slice(from, from + FINDINGS_AT_ONCE);
  const turn = (text, to) => button(text, () => element.replaceWith(section(session, matching, to)));
  const pages = make(
    "span",
    "pages",
    from > 0 && turn("Previous", from - FINDINGS_AT_ONCE),
    shown.length < matching.length && ` ${from + 1}–${from + shown.length} of `,
    `${count(matching.length, "finding")} `,
    from + shown.length < matching.length && turn("Next", from + FINDINGS_AT_ONCE),
  );
  const path = !session.name.startsWith(session.path) && make("span", "place", session.path);
  const element = make("section", "", make("h2", "", session.name, path, pages), timeline(session, shown, false));
  return element;
}

function list(matches) {
  main.append(...matches.slice(0, SESSIONS_AT_ONCE).map((match) => section(...match)));
  const rest = matches.slice(SESSIONS_AT_ONCE);
  if (!rest.length) return;
  const more = button(`Show more (${count(rest.length, "session")} left)`, () => {
    more.remove();
    list(rest);
  });
  main.append(more);
}

function searchable(session, finding) {
  const spans = finding.spans.flatMap((span) => [span.label, span.place, span.pieces.join("")]);
  const words = [session.name, finding.message, finding.fingerprint, finding.diff, ...finding.reasons, ...spans];
  return words.join("\n").toLowerCase();
}

function refresh() {
  const text = search.value.trim().toLowerCase();
  const passes = (session, finding) =>
    filters.every((filter) => !filter.value || filter.value === finding[filter.id]) &&
    (!text || (finding.text ??= searchable(session, finding)).includes(text));
  const matches = sessions
    .map((session) => [session, session.findings.filter((finding) => passes(session, finding))])
    .filter(([, matching]) => matching.length);
  const total = matches.reduce((sum, [, matching]) => sum + matching.length, 0);
  document.getElementById("count").value = `${count(total, "finding")} in ${count(matches.length, "session")}`;
  main.replaceChildren();
  list(matches);
}

for (const filter of filters) {
  const label = (finding) => (filter.id === "rule" ? `${finding.rule} ${finding.name}` : finding[filter.id]);
  const options = [...new Map(findings.map((finding) => [finding[filter.id], label(finding)]))];
  // Findings come gravest first, which is the order to offer for all but rules.
  if (filter.id === "rule") options.sort();
  filter.append(...options.map(([value, text]) => new Option(text, value)));
}
const nav = document.querySelector("nav");
nav.addEventListener("input", refresh);
nav.hidden = !findings.length;
refresh();
