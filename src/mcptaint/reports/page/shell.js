// What every page shares. A page's own scripts follow this one, and call `start`.
// Log text is hostile: it enters the page only as text nodes, through `make`.
// The address is the state. Every control changes it, and the page is then drawn from it, a part at a time.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
const searchField = document.getElementById("search");
const TOOLBAR = 60; // pixels that it may cover

let state = {}; // the address's parameters; `at` names the element that it points to
let terms = []; // the search, as a pattern for each word or quoted phrase

// Elements

function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const set = Object.assign;
const number = new Intl.NumberFormat("en").format;
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const button = (text, onclick) => set(make("button", text), { onclick });

function copyButton(source, what) {
  const element = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(source);
      if (!document.execCommand("copy")) return;
    }
    element.textContent = "Copied";
    setTimeout(() => (element.textContent = "Copy"), 1500);
  });
  return set(element, { ariaLabel: `Copy ${what}` });
}

// How much of a long text shows until it is unfolded. An excerpt keeps its lines; a preview runs them together.
const EXCERPT = { characters: 500, lines: 6 };
const PREVIEW = { characters: 260, runOn: true };

// What shows is the part around the marked value, or else around what was searched for.
function folded(selector, text, [start, end] = [0, 0], { characters, lines, runOn } = EXCERPT) {
  const hit = terms.map((term) => text.search(term)).find((place) => place >= 0) ?? start;
  const focus = end > start ? start : hit;
  const cut = (from) =>
    from +
    text
      .slice(from, from + characters)
      .split("\n", lines)
      .join("\n").length;
  const lead = text
    .slice(Math.max(0, focus - characters / 4), focus)
    .split("\n")
    .slice(-3)
    .join("\n");
  const from = Math.max(end, focus + 1) <= cut(0) ? 0 : focus - lead.length;
  const to = cut(from);
  const body = make(selector);
  const show = (first, last) => {
    const part = (a, b) => text.slice(Math.max(a, first), Math.min(b, last));
    const value = end > start ? make("mark", part(start, end)) : "";
    body.replaceChildren(first ? "…" : "", part(0, start), value, part(end, last), last < text.length ? "…" : "");
  };
  if (!from && to >= text.length && !(runOn && text.includes("\n"))) {
    show(0, text.length);
    return body;
  }
  let open = hit < from || hit >= to;
  const toggle = button("", () => {
    open = !open;
    draw();
    if (!open) toggle.scrollIntoView({ block: "nearest" });
  });
  const draw = () => {
    show(...(open ? [0, text.length] : [from, to]));
    body.classList.toggle("run-on", Boolean(runOn) && !open);
    set(toggle, { textContent: open ? "Show less" : "Show all", ariaExpanded: open });
  };
  draw();
  return make(".fold", body, toggle);
}

// Links

function address(changes) {
  const kept = Object.entries({ ...state, at: "", ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

// A change of what is listed starts on the first page again.
function filtered(changes) {
  const pages = Object.keys(state).filter((name) => name.startsWith("page"));
  return { ...Object.fromEntries(pages.map((name) => [name, ""])), ...changes };
}

const link = (selector, changes, ...children) => set(make(`a${selector}`, ...children), { href: address(changes) });

// Makes an element one that the address can point to.
function target(element, id) {
  element.classList.toggle("current", id === state.at);
  return set(element, { id: `at-${id}`, tabIndex: -1 });
}

const permalink = (id, what) => set(link(".permalink", { at: id }, "#"), { ariaLabel: `Link to this ${what}` });

// One page of `items`: the one that the address names, unless only another holds a wanted item.
function paged(name, items, size, isWanted) {
  const last = Math.ceil(items.length / size);
  const itemsOn = (page) => items.slice((page - 1) * size, page * size);
  const named = Math.max(1, Math.min(last, parseInt(state[name]) || 1));
  const wanted = itemsOn(named).some(isWanted) ? -1 : items.findIndex(isWanted);
  const page = wanted < 0 ? named : Math.floor(wanted / size) + 1;
  const shown = itemsOn(page);
  if (page !== named) state[name] = page; // so that the links on it stay on it
  const turn = (text, to) =>
    to < 1 || to > last || to === page
      ? make("span", text)
      : control(link("", { [name]: to }, text), `${name} ${text}`);
  const range = `${number((page - 1) * size + 1)}–${number((page - 1) * size + shown.length)} of ${number(items.length)}`;
  const turns = [
    turn("First", 1),
    turn("Previous", page - 1),
    make("b", range),
    turn("Next", page + 1),
    turn("Last", last),
  ];
  return [shown, last > 1 && set(make("nav.pages", turns), { ariaLabel: "Pages" })];
}

// Names a link that is drawn anew when it is followed, so that it can keep the focus.
function control(element, name) {
  element.dataset.control = name;
  return element;
}

// Search

const UNSEEN = ["id", "sessionId", "step", "mark", "role", "tone", "length"];
const texts = new WeakMap();

// All the words and numbers in a piece of data, so that whatever is drawn from it can be found.
function textOf(value) {
  if (typeof value === "number") return `${value} ${number(value)}`;
  if (!value || typeof value !== "object") return value || "";
  if (!texts.has(value)) {
    const shown = Object.keys(value).filter((key) => !UNSEEN.includes(key));
    texts.set(value, shown.map((key) => textOf(value[key])).join("\n"));
  }
  return texts.get(value);
}

let hits = []; // for each term, the pieces of data that were already searched

// Whether each term is in at least one of these pieces of data.
function matches(...pieces) {
  return terms.every((term, place) =>
    pieces.some((piece) => {
      if (!hits[place].has(piece)) hits[place].set(piece, textOf(piece).search(term) >= 0);
      return hits[place].get(piece);
    }),
  );
}

const mentions = (piece) => terms.some((term) => textOf(piece).search(term) >= 0);

function highlight() {
  if (!CSS.highlights) return;
  const ranges = new Highlight();
  const nodes = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (terms.length && ranges.size < 2000 && nodes.nextNode()) {
    const node = nodes.currentNode;
    for (const hit of terms.flatMap((term) => [...node.data.matchAll(term)].slice(0, 200))) {
      const [startOffset, endOffset] = [hit.index, hit.index + hit[0].length];
      ranges.add(new StaticRange({ startContainer: node, startOffset, endContainer: node, endOffset }));
    }
  }
  CSS.highlights.set("found", ranges);
}

// The page

// `draw` gives the summary and the content for the present state. `menus` has, for each filter that is always on
// offer, its label and its options as [value, text]. `chips` names the filters that only links set.
function start({ draw, menus = {}, chips = [], leaving = {} }) {
  const selects = Object.entries(menus).map(([name, [label, options]]) => {
    const select = make(
      "select",
      new Option(label, ""),
      options.map(([value, text]) => new Option(text, value)),
    );
    const onchange = () => filter({ [name]: select.value });
    return set(select, { id: name, ariaLabel: label, hidden: !options.length, onchange });
  });
  const filters = ["q", ...Object.keys(menus), ...chips];

  function refresh() {
    const [before, focused] = [state, document.activeElement];
    state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const words = [...(state.q ?? "").matchAll(/"([^"]+)"|\S+/g)].map((found) => found[1] ?? found[0]);
    terms = words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"));
    hits = terms.map(() => new Map());

    if (searchField.value !== (state.q ?? "")) searchField.value = state.q ?? "";
    for (const select of selects) select.value = state[select.id] ?? "";
    const inMenu = (name) => selects.some((select) => select.id === name && !select.hidden && select.value);
    const active = filters.filter((name) => state[name]);
    const chip = (name) => link(".chip", filtered({ [name]: "" }), `${name}: ${state[name]}`);
    const clear = link("", filtered(Object.fromEntries(filters.map((name) => [name, ""]))), "Clear");
    const others = active.filter((name) => name !== "q" && !inMenu(name));
    document.getElementById("chips").replaceChildren(...others.map(chip), active.length ? clear : "");

    const { summary, content, landing } = draw(before);
    document.getElementById("count").value = summary;
    main.replaceChildren(...content.filter(Boolean));
    if (state.at || ![searchField, ...selects].includes(focused)) moveFocus(focused, landing);
  }

  function moveFocus(focused, landing) {
    const same = (other) => other.dataset.control === focused?.dataset.control;
    const again = focused?.dataset.control && [...main.querySelectorAll("[data-control]")].find(same);
    const element = document.getElementById(`at-${state.at}`) ?? landing ?? (again || null);
    if (!element && focused === document.body) return;
    (element ?? main).focus({ preventScroll: true });
    // A new page of a list is read from its top, and so is what a link leads to, unless that is in view already.
    const top = element?.closest(".pages")?.parentElement ?? element;
    const { y } = top?.getBoundingClientRect() ?? {};
    if (y < TOOLBAR || y > innerHeight - TOOLBAR) top.scrollIntoView();
  }

  // One search is one step of the history, however many keys it took.
  let typing = false;
  function filter(changes) {
    history[typing && "q" in changes ? "replaceState" : "pushState"](
      null,
      "",
      address(filtered({ ...leaving, ...changes })),
    );
    typing = "q" in changes;
    refresh();
  }
  searchField.oninput = () => filter({ q: searchField.value });
  searchField.onchange = () => (typing = false);
  addEventListener("hashchange", () => {
    typing = false;
    refresh();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchField || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    searchField.focus();
    searchField.select();
  });
  new MutationObserver(highlight).observe(main, { childList: true, subtree: true });
  document.getElementById("menus").append(...selects);
  document.getElementById("toolbar").hidden = false;
  refresh();
}
