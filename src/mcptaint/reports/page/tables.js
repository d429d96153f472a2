// Tables. Each is known by its number, and a row by that and its own: `#at=2.15`.

const TABLES_AT_ONCE = 10;
const ROWS_AT_ONCE = 100;

data.forEach((table, place) => {
  table.id = `${place + 1}`;
  table.about = [table.title, table.notes];
  table.rows.forEach((row, line) => (row.id = `${table.id}.${line + 1}`));
});

const collator = new Intl.Collator("en", { numeric: true });

// `order` is a column's number, negative for the largest first.
function sorted(rows, order) {
  const compare = (a, b) => collator.compare(a.cells[Math.abs(order) - 1], b.cells[Math.abs(order) - 1]);
  return order ? rows.toSorted((a, b) => Math.sign(order) * compare(a, b)) : rows;
}

function heading(table, place, order) {
  const numeric = table.rows.some((row) => typeof row.cells[place] === "number");
  const first = numeric ? -(place + 1) : place + 1;
  const next = order === first ? -first : order === -first ? "" : first;
  const name = `sort${table.id}`;
  const sort = control(link("", filtered({ [name]: next }), table.columns[place]), `${name} ${place}`);
  const ariaSort = Math.abs(order) !== place + 1 ? null : order > 0 ? "ascending" : "descending";
  return set(make(numeric ? "th.number" : "th", sort), { scope: "col", ariaSort });
}

function tableRow(table, row) {
  const cells = row.cells.map((cell, place) => {
    const element =
      typeof cell === "number" ? make("td.number", number(cell)) : make("td", cell && folded("span.text", cell));
    element.dataset.column = table.columns[place];
    return element;
  });
  const detail =
    row.detail && set(make("td", folded("pre", row.detail, undefined, PREVIEW)), { colSpan: cells.length + 1 });
  const lines = [make("tr", cells, make("td.end", permalink(row.id, "row"))), detail && make("tr.detail", detail)];
  return target(make(`tbody.${row.tone}`, lines), row.id);
}

function tableCard([table, rows]) {
  const order = parseInt(state[`sort${table.id}`]) || 0;
  const [shown, pages] = paged(`page${table.id}`, sorted(rows, order), ROWS_AT_ONCE, (row) => row.id === state.at);
  const head = make(
    "thead",
    make(
      "tr",
      table.columns.map((_, place) => heading(table, place, order)),
      make("td.end"),
    ),
  );
  const card = make(
    "section.card",
    make("h2", table.title, make("span.faint", count(rows.length, "row")), permalink(table.id, "table")),
    make(
      "ul.facts",
      table.notes.map((note) => make("li", note)),
    ),
    rows.length
      ? make(
          "table.rows",
          head,
          shown.map((row) => tableRow(table, row)),
        )
      : make("p.faint", "None."),
    pages,
  );
  return target(card, table.id);
}

function drawTables() {
  const keeps = (table, row) => (!state.marked || row.tone === state.marked) && matches(row, table.about);
  const found = data
    .filter((table) => !state.table || table.id === state.table)
    .map((table) => [table, table.rows.filter((row) => keeps(table, row))])
    .filter(([table, rows]) => rows.length || (!state.marked && matches(table.about)));
  const [shown, pages] = paged("page", found, TABLES_AT_ONCE, ([table]) => table.id === state.at?.split(".")[0]);
  const entry = ([table, rows]) => link(".card", { at: table.id }, make("b", number(rows.length)), table.title);
  const contents = shown.length > 1 && set(make("nav.contents", shown.map(entry)), { ariaLabel: "Tables" });
  return {
    summary: count(
      found.reduce((sum, [, rows]) => sum + rows.length, 0),
      "row",
    ),
    content: [found.length ? make("", contents, shown.map(tableCard), pages) : make("p.empty", "Nothing matches.")],
  };
}

const tones = ["alert", "warning"].filter((tone) => data.some((table) => table.rows.some((row) => row.tone === tone)));
start({
  draw: drawTables,
  menus: {
    table: ["All tables", data.length > 1 ? data.map((table) => [table.id, table.title.slice(0, 60)]) : []],
    marked: ["All rows", tones.map((tone) => [tone, `${tone}s`])],
  },
});
