// The overview and the list of attacks. Every number in the overview is a link that filters the list.

const ATTACKS_AT_ONCE = 50;
const BARS_AT_ONCE = 6;
const LONG_VALUE = 50; // characters; in the list, a shorter one is quoted with as many that lead up to it
const MOST_PERIODS = 62;
const SEVERITIES = ["critical", "high", "medium", "low"];
const STATUSES = ["blocking", "note", "excused"];
const OUTCOMES = ["ran", "unknown", "failed", "refused", "no call"];
// Each unit of time: how many characters of a time name it, and the part of a date that counts it.
const UNITS = [
  [16, "Minutes"],
  [13, "Hours"],
  [10, "Date"],
  [7, "Month"],
  [4, "FullYear"],
];

const sessionNamed = (finding) => sessions.get(finding.sessionId).name;
const isLeading = (attack, finding) => finding.status === attack.about.status;

// Severity, status and outcome are the attack's. The other filters pick among its findings.
function matchingFindings(attack) {
  const { about } = attack;
  if (["severity", "status", "outcome"].some((name) => state[name] && state[name] !== about[name])) return [];
  const { rule, session, source, destination, rotate, when } = state;
  return attack.findings.filter(
    (finding) =>
      (!rule || finding.rule === rule) &&
      (!session || sessionNamed(finding) === session) &&
      (!(source || destination || rotate || when) || isLeading(attack, finding)) &&
      (!source || finding.source === source) &&
      (!destination || finding.destinations.includes(destination)) &&
      (!rotate || finding.rotate.includes(rotate)) &&
      (!when || finding.time.startsWith(when)) &&
      matches(about, finding, data.remedies[finding.rule], sessions.get(finding.sessionId)),
  );
}

// For each key that `keysOf` gives a finding, how many attacks have it: all of them, and those that block.
function tally(found, keysOf) {
  const totals = new Map();
  for (const [attack, findings] of found) {
    for (const key of new Set(findings.filter((finding) => isLeading(attack, finding)).flatMap(keysOf))) {
      const { all, blocking } = totals.get(key) ?? { all: 0, blocking: 0 };
      if (key) totals.set(key, { all: all + 1, blocking: blocking + (attack.about.status === "blocking") });
    }
  }
  return totals;
}

function bar({ all, blocking }, most) {
  const element = make("span.bar");
  element.style.setProperty("--size", `${(100 * all) / most}%`);
  element.style.setProperty("--blocking", `${(100 * blocking) / all}%`);
  return element;
}

const inWords = ({ all, blocking }) =>
  blocking === all ? count(all, "attack") : `${number(blocking)} blocking, ${number(all - blocking)} more`;
const panel = (title, ...content) => make("section.card.panel", make("h2", title), ...content);

function gradePanel(found) {
  const grades = [
    ...SEVERITIES.map((severity) => ({ status: "blocking", severity })),
    ...STATUSES.slice(1).map((status) => ({ status, severity: "" })),
  ];
  const rows = grades.map((grade) => {
    const members = found.filter(
      ([{ about }]) => about.status === grade.status && (!grade.severity || about.severity === grade.severity),
    );
    const cells = OUTCOMES.map((outcome) => {
      const total = members.filter(([{ about }]) => about.outcome === outcome).length;
      const name = `${grade.severity || grade.status}, ${outcome}`;
      const choice = control(
        link(`.${toneOf(grade)}.${outcome === "ran" ? "ran" : ""}`, filtered({ ...grade, outcome }), number(total)),
        name,
      );
      return make("td", total ? set(choice, { ariaLabel: `${name}: ${total}` }) : "·");
    });
    return members.length > 0 && make("tr", set(make("th", badge(grade)), { scope: "row" }), cells);
  });
  const head = make(
    "tr",
    make("td"),
    OUTCOMES.map((outcome) => set(make("th", outcome), { scope: "col" })),
  );
  return panel("By severity and outcome", make("table.grades", head, rows));
}

// Every period from the first time to the last, in the finest unit that gives few enough.
function periods(first, last) {
  for (const [length, part] of UNITS) {
    const date = new Date(`${first.slice(0, length).replace(" ", "T")}${"0000-01-01T00:00Z".slice(length)}`);
    const names = [];
    while (names.length < MOST_PERIODS && !isNaN(date)) {
      names.push(date.toISOString().slice(0, length).replace("T", " "));
      if (last.startsWith(names.at(-1))) return names;
      date[`setUTC${part}`](date[`getUTC${part}`]() + 1);
    }
  }
  return [];
}

function timePanel(found) {
  const times = [...tally(found, (finding) => finding.time).keys()].sort();
  if (!times.length) return panel("Over time", make("p.faint", "These logs record no times."));
  const names = periods(times[0], times.at(-1));
  const totals = tally(found, (finding) => finding.time.slice(0, names[0]?.length));
  if (!names.length)
    return barPanel(
      "Over time",
      "when",
      tally(found, (finding) => finding.time.slice(0, 4)),
    );
  const most = Math.max(...[...totals.values()].map(({ all }) => all));
  const label = (name) => (name.length === 13 ? `${name}:00` : name);
  const columns = names.map((name) => {
    if (!totals.has(name)) return make("span");
    const text = `${label(name)}: ${inWords(totals.get(name))}`;
    return set(control(link("", filtered({ when: name }), bar(totals.get(name), most)), `when ${name}`), {
      title: text,
      ariaLabel: text,
    });
  });
  const untimed = found.filter(([, findings]) => !findings.some((finding) => finding.time)).length;
  const scale = `UTC, peak ${number(most)}${untimed ? `, ${number(untimed)} with no time` : ""}`;
  const ends = [...new Set([names[0], names.at(-1)])].map((name) => make("span", label(name)));
  return panel(["Over time", make("span.faint", scale)], make(".columns", columns), make(".axis", ends));
}

function barPanel(title, name, totals, limit = BARS_AT_ONCE) {
  const ranked = [...totals].sort(([, a], [, b]) => b.blocking - a.blocking || b.all - a.all);
  const most = ranked.reduce((most, [, { all }]) => Math.max(most, all), 0);
  const rows = ranked.slice(0, limit).map(([key, total]) => {
    const row = link(
      "",
      filtered({ [name]: key }),
      make("span.name", key),
      make("span", bar(total, most)),
      make("b", number(total.all)),
    );
    return set(control(row, `${name} ${key}`), { title: `${key}\n${inWords(total)}` });
  });
  const more = button(`Show more (${number(ranked.length - limit)} left)`, () => {
    const longer = barPanel(title, name, totals, limit * 4);
    element.replaceWith(longer);
    longer.querySelectorAll("a")[limit].focus();
  });
  const element = panel(
    title,
    rows.length ? make(".bars", rows) : make("p.faint", "None is named."),
    ranked.length > limit && more,
  );
  return element;
}

function attackRow([attack, findings]) {
  const { about } = attack;
  const ends = [attack.findings[0].source, about.destinations.join(", ")].filter(Boolean);
  const { text, mark } = about.source;
  const passage = text.slice(mark[1] - mark[0] < LONG_VALUE ? Math.max(0, mark[0] - LONG_VALUE) : mark[0]);
  const row = link(
    ".attack",
    { attack: attack.id },
    make("span.grade", badge(about), outcomeBadge(about)),
    make(
      "span.what",
      make("b", about.title),
      make(
        "span.ends",
        ends.map((end) => make("span.name", end)),
      ),
      make("span.name.faint", text !== passage && "…", passage),
    ),
    make(
      "span.reach",
      make("span", [count(findings.length, "finding"), count(about.sessions, "session")].join(", ")),
      make("span", about.times[0]),
    ),
  );
  row.id = `attack-${attack.id}`;
  return row;
}

function overview(found, before) {
  // Coming back from an attack, the list shows its row.
  const [shown, pages] = paged("page", found, ATTACKS_AT_ONCE, ([attack]) => attack.id === before.attack);
  const rows = shown.map(attackRow);
  const secrets = tally(found, (finding) => finding.rotate);
  const panels = make(
    ".panels",
    gradePanel(found),
    timePanel(found),
    barPanel(
      "By source",
      "source",
      tally(found, (finding) => finding.source),
    ),
    barPanel(
      "By destination",
      "destination",
      tally(found, (finding) => finding.destinations),
    ),
    secrets.size > 0 && barPanel("Secrets to rotate", "rotate", secrets),
  );
  const legend =
    found.some(([{ about }]) => about.status !== "blocking") &&
    make("p.legend", "Red bars count attacks that block, grey ones notes and excused attacks.");
  const landing = rows.find((row) => row.id === `attack-${before.attack}`);
  return { content: [panels, legend, make("section.card.attacks", make("h2", "Attacks"), rows, pages)], landing };
}

function drawReport(before) {
  const found = data.attacks
    .map((attack) => [attack, matchingFindings(attack)])
    .filter(([, findings]) => findings.length);
  const [blocking, notes, excused] = STATUSES.map(
    (status) => found.filter(([{ about }]) => about.status === status).length,
  );
  const summary = [
    count(blocking, "attack"),
    notes && `${number(notes)} below the gate`,
    excused && `${number(excused)} excused`,
  ]
    .filter(Boolean)
    .join(", ");
  const attack = data.attacks.find((attack) => attack.id === state.attack);
  if (attack) {
    const place = found.findIndex(([other]) => other === attack);
    const { content, title } = attackView(
      attack,
      found[place]?.[1] ?? [],
      place < 0 ? [] : [found[place - 1]?.[0], found[place + 1]?.[0]],
    );
    const opened = before.attack !== attack.id;
    if (opened) scrollTo(0, 0);
    return { summary, content, landing: opened && !document.activeElement.closest(".trail") ? title : undefined };
  }
  const lost = state.attack && make("p.empty", "The attack that this link names is not in this report.");
  if (!found.length)
    return {
      summary,
      content: [lost || make("p.empty", data.attacks.length ? "Nothing matches." : "Nothing was found.")],
    };
  const { content, landing } = overview(found, before);
  return { summary, content: [lost, ...content], landing };
}

const present = (name, values) =>
  values.filter((value) => data.attacks.some(({ about }) => about[name] === value)).map((value) => [value, value]);
const ruleNames = new Map(
  data.attacks.flatMap((attack) => attack.findings.map(({ rule, name }) => [rule, `${rule} ${name}`])),
);
start({
  draw: drawReport,
  menus: {
    status: ["Any status", present("status", STATUSES)],
    severity: ["Any severity", present("severity", SEVERITIES)],
    outcome: ["Any outcome", present("outcome", OUTCOMES)],
    rule: ["Any rule", [...ruleNames].sort()],
  },
  chips: ["source", "destination", "rotate", "when", "session"],
  leaving: { attack: "" },
});
