// One attack: what it was and what to do, then a timeline of each session that it reached.
// `#attack=ID` shows it, and `at` points to a finding (its id) or to an event (its session's id, a dot, its number).

const FINDINGS_AT_ONCE = 8;
const EVENTS_AT_ONCE = 40;
const WHOLE_SESSION = 8; // up to this many events, none is folded away

const sessions = new Map(data.sessions.map((session) => [session.id, session]));
const unfolded = new Map(); // by session, the events that the reader asked for

const toneOf = ({ status }) => (status === "blocking" ? "alert" : status);
const badge = (each) =>
  make(`span.badge.${toneOf(each)}.${each.severity}`, each.status === "blocking" ? each.severity : each.status);
const outcomeBadge = ({ outcome }) => make(`span.outcome.${outcome.replace(" ", "-")}`, outcome);
const facts = (...items) =>
  make(
    "ul.facts",
    items
      .flat()
      .filter(Boolean)
      .map((item) => make("li", item)),
  );
const bullets = (items) =>
  items.length > 0 &&
  make(
    "ul",
    items.map((item) => make("li", item)),
  );

// A list of terms and what they stand for, without the empty ones.
function definitions(...pairs) {
  return make(
    "dl",
    pairs.filter(([, value]) => value).flatMap(([term, value]) => [make("dt", term), make("dd", value)]),
  );
}

function quote({ title, place, text, mark }, anchor, showPlace = true) {
  const head = make(".head", folded("b", title), showPlace && make("span.place", place, anchor));
  return make(".quote", head, text && folded("code", text, mark));
}

function reach({ sessions, calls, times }) {
  return [calls > 0 && count(calls, "call"), count(sessions, "session"), times.join(" to ")];
}

function findingCard(finding, prompt) {
  const lines = finding.diff.split("\n").map((line) => make({ "+": ".good", "-": ".alert" }[line[0]] ?? "", line));
  const fingerprint = make("code", finding.fingerprint);
  const exception = make("pre", finding.exception);
  const card = make(
    "article.finding",
    make(
      "h4",
      badge(finding),
      finding.outcome !== "no call" && outcomeBadge(finding),
      `${finding.rule} ${finding.name}`,
      permalink(finding.id, "finding"),
    ),
    make("p", finding.message),
    finding.spans.filter((span) => span.step < 0).map((span) => quote(span)),
    finding.diff && make("pre", lines),
    definitions(
      ["Request", finding.request && !prompt?.text.startsWith(finding.request) && folded("code", finding.request)],
      ["Why", bullets(finding.reasons)],
      ["To rotate", bullets(finding.rotate)],
      ["Destination", finding.destinations.length > 0 && folded("span", finding.destinations.join(", "))],
      ["Fingerprint", [fingerprint, copyButton(fingerprint, "the fingerprint")]],
      [
        "If intended",
        finding.exception && [
          make("span.faint", `Add to ${data.config}`),
          copyButton(exception, "the exception"),
          exception,
        ],
      ],
    ),
    facts(finding.time, finding.facts),
  );
  return target(card, finding.id);
}

// Several findings often quote one passage. It is shown once for each value that they mark in it.
function distinctQuotes(spans) {
  const value = (span) => span.text.slice(...span.mark);
  const kept = [];
  const shows = (other, span) =>
    other.title === span.title &&
    (span.role === "related" ? other.text.includes(value(span)) : value(other).includes(value(span)));
  for (const span of spans.toSorted((a, b) => (a.role === "related") - (b.role === "related"))) {
    if (!kept.some((other) => shows(other, span))) kept.push(span);
  }
  return kept;
}

function eventRow(session, index, step, findings, promptBefore) {
  const id = `${session.id}.${index + 1}`;
  const here = findings.filter((finding) => finding.step === index);
  const spans = findings.flatMap((finding) => finding.spans).filter((span) => span.step === index);
  const quotes = distinctQuotes(spans);
  // The event's own text is cut short, so evidence replaces it, unless it alone has what was searched for.
  if (step && (!spans.length || (mentions(step) && !mentions(quotes)))) quotes.unshift(step);
  const quoted = (name) => spans.some((span) => span.title.endsWith(`/${name}`));
  const others = [...new Map(here.flatMap((finding) => finding.arguments))].filter(([name]) => !quoted(name));
  const role = ["sink", "source"].find((role) => spans.some((span) => span.role === role)) ?? "";
  const body = make(
    ".body",
    quotes.map((each, nth) => quote(each, !nth && permalink(id, "event"), !nth || each.place !== quotes[0].place)),
    others.length > 0 && definitions(...others.map(([name, text]) => [name, folded("code", text)])),
    here.map((finding) => findingCard(finding, promptBefore(index))),
  );
  return target(make(`.event.${step?.kind ?? ""}.${role}`, make("span.kind", step?.kind ?? "event"), body), id);
}

// Each event is a row of a grid and each arrow spans rows, so nothing has to be measured.
function timeline(session, findings) {
  const steps = new Map(session.steps.map((step) => [step.step, step]));
  const prompts = session.steps.filter((step) => step.kind === "user");
  const promptBefore = (index) => prompts.findLast((step) => step.step < index);
  // A finding quotes more of the request than the timeline does.
  for (const { step, request } of findings) {
    const prompt = promptBefore(step);
    if (prompt?.text.endsWith("...") && request.startsWith(prompt.text.slice(0, -3))) prompt.text = request;
  }
  if (!unfolded.has(session)) unfolded.set(session, new Set());
  const context = [
    ...findings.map((finding) => promptBefore(finding.step)),
    ...session.steps.filter(mentions).slice(0, EVENTS_AT_ONCE),
    ...session.steps.filter((step) => session.length <= WHOLE_SESSION || `${session.id}.${step.step + 1}` === state.at),
  ];
  const involved = [...findings, ...findings.flatMap((finding) => finding.spans), ...context.filter(Boolean)];
  const visible = new Set([...involved.map((each) => each.step), ...unfolded.get(session)]);
  visible.delete(-1);
  // A gap of one event would take as much room as the event.
  for (const index of [...visible]) if (visible.has(index + 2) && steps.has(index + 1)) visible.add(index + 1);

  const grid = make(".timeline");
  const rows = new Map();
  const add = (element) => {
    grid.append(element);
    element.style.gridRow = grid.childElementCount;
  };
  function gap(from, to) {
    const kept = session.steps.map((step) => step.step).filter((index) => index >= from && index < to);
    if (!kept.length) return make(".gap", `${count(to - from, "event")} left out of this report`);
    const unfold = (text, chosen) =>
      button(text, () => {
        for (const index of chosen) unfolded.get(session).add(index);
        grid.replaceWith(timeline(session, findings));
        document.getElementById(`at-${session.id}.${chosen[0] + 1}`).focus();
      });
    if (kept.length <= EVENTS_AT_ONCE) return make(".gap", unfold(`Show ${count(kept.length, "event")}`, kept));
    const first = unfold(`Show the first ${EVENTS_AT_ONCE}`, kept.slice(0, EVENTS_AT_ONCE));
    return make(
      ".gap",
      count(to - from, "event"),
      first,
      unfold(`Show the last ${EVENTS_AT_ONCE}`, kept.slice(-EVENTS_AT_ONCE)),
    );
  }
  let next = 0;
  for (const index of [...visible].sort((a, b) => a - b)) {
    if (index > next) add(gap(next, index));
    add(eventRow(session, index, steps.get(index), findings, promptBefore));
    rows.set(index, grid.childElementCount);
    next = index + 1;
  }
  if (session.length > next) add(gap(next, session.length));

  const arrows = new Map();
  for (const finding of findings) {
    for (const span of finding.spans.filter(
      (span) => span.role === "source" && span.step >= 0 && span.step < finding.step,
    )) {
      const key = `${rows.get(span.step)} / ${rows.get(finding.step)}`;
      if (!arrows.has(key)) arrows.set(key, make(`.arrow.${toneOf(finding)}`));
    }
  }
  [...arrows].forEach(([key, arrow], lane) => {
    arrow.style.gridRow = key;
    arrow.style.setProperty("--lane", lane % 4);
    grid.append(arrow);
  });
  return grid;
}

function bySession(findings) {
  const groups = new Map(findings.map((finding) => [finding.sessionId, []]));
  for (const finding of findings) groups.get(finding.sessionId).push(finding);
  return groups;
}

function sessionCard([id, findings]) {
  const session = sessions.get(id);
  const name = set(link("", filtered({ attack: "", session: session.name }), session.name), {
    title: "All attacks in this session",
  });
  return make(
    "section.card",
    make("h3", make("span.faint", "Session"), name),
    facts(session.facts),
    timeline(session, findings),
  );
}

// Whether the address points to this finding, or to an event in its session.
const isPointedAt = (finding) => state.at === finding.id || Boolean(state.at?.startsWith(`${finding.sessionId}.`));

// `matching` are the findings that pass the filters; `neighbours` the attacks before and after in the list.
function attackView(attack, matching, neighbours) {
  const { about } = attack;
  const findings = matching.some((finding) => !state.at || isPointedAt(finding)) ? matching : attack.findings;
  const inOrder = [...bySession(findings).values()].flat();
  const [shown, pages] = paged("page-findings", inOrder, FINDINGS_AT_ONCE, isPointedAt);
  const go = (other, text) =>
    other ? control(link("", { attack: other.id, "page-findings": "" }, text), text) : make("span", text);
  const remedies = new Set(attack.findings.map((finding) => data.remedies[finding.rule]).filter(Boolean));
  const title = set(make("h2", badge(about), outcomeBadge(about), make("span.title", about.title)), { tabIndex: -1 });
  const everything = set(make("a", `Show all ${number(attack.findings.length)}`), { href: `#attack=${attack.id}` });
  const content = [
    set(
      make(
        "nav.trail",
        link("", { attack: "", "page-findings": "" }, "← Overview"),
        go(neighbours[0], "Previous attack"),
        go(neighbours[1], "Next attack"),
      ),
      { ariaLabel: "Attacks" },
    ),
    make(
      "section.card",
      title,
      facts(about.label, reach(about)),
      definitions(
        ["Source", quote(about.source)],
        ["Destination", about.destinations.length > 0 && folded("span", about.destinations.join(", "))],
        ["Next", bullets(about.advice)],
        [
          about.advice.length ? "In general" : "Next",
          remedies.size > 0 && [...remedies].map((remedy) => make("p.faint", remedy)),
        ],
      ),
    ),
    findings.length < attack.findings.length &&
      make("p.faint", `The filters leave ${count(findings.length, "finding")}. `, everything),
    make("", [...bySession(shown)].map(sessionCard), pages),
  ];
  return { content, title };
}
