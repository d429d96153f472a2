"""The kinds of page: a table with a cursor, a document that scrolls, and a question."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from mcptaint.view.library import Library
from mcptaint.view.session import SessionRows
from mcptaint.view.text import Line, Piece, fit, inert, plain, wrap

Item = TypeVar("Item")

_FAR = 1 << 40
_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -_FAR, "g": -_FAR, "end": _FAR, "G": _FAR}
_PAGES = {"page-up": -1, "ctrl-b": -1, "page-down": 1, "ctrl-f": 1, " ": 1}


class Screen:
    """What every page works with: the open logs, the stack of pages, and the line for messages."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.pages: list[Page] = []
        self.touched = False  # a key has been pressed
        self.clipboard: str | None = None  # for the console to take
        self._message: Line = []

    @property
    def page(self) -> Page:
        return self.pages[-1]

    def push(self, page: Page) -> None:
        self.pages.append(page)

    def back(self, depth: int | None = None) -> None:
        """By one page, or until `depth` are left."""
        depth = max(len(self.pages) - 1 if depth is None else depth, 1)
        while len(self.pages) > depth:
            self.pages.pop().leave()

    def say(self, text: str, style: str = "yellow") -> None:
        self._message = [(text, style)] if text else []


class Page:
    """`session` and `row` are what the keys that work everywhere, such as copy and replay, apply to."""

    title = hints = query = ""
    session: SessionRows | None = None
    row: int | None = None
    height = 20
    esc_clears = True  # a query, before it leaves the page

    def __init__(self, screen: Screen) -> None:
        self.screen = screen

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def refresh(self) -> None:
        """Catch up with what has changed since the page was drawn."""

    def position(self) -> str:
        return ""

    def press(self, key: str) -> bool:
        """Whether the key means anything here."""
        return False

    def search(self, query: str) -> None:
        self.query = query

    def step(self, deadline: float) -> bool:
        """Do some pending work, and say whether there was any."""
        return False

    def leave(self) -> None:
        pass

    def _distance(self, key: str) -> int:
        return _STEPS.get(key) or _PAGES.get(key, 0) * max(self.height - 1, 1)


class Column(NamedTuple):
    title: str
    width: int  # 0 takes what is left
    cell: Callable[[Any], str | Piece]
    key: Callable[[Any], Any] | None = None  # for sorting; a column that has one is of numbers or times
    needs: int = 0  # it is left out on a narrower terminal
    right: bool = False


class Table(Page, Generic[Item]):
    """The cursor stays on its item when others come, go or move."""

    empty: Sequence[str] = ("Nothing here.",)

    def __init__(self, screen: Screen, columns: Sequence[Column]) -> None:
        super().__init__(screen)
        self.columns = self._shown = columns
        self.items: Sequence[Item] = ()
        self.cursor = self._top = 0
        self.order: Column | None = None
        self.descending = False

    def source(self) -> Sequence[Item]:
        raise NotImplementedError

    def open(self, item: Item) -> None:
        pass

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.cursor < len(self.items) else None

    def chosen(self) -> Sequence[Item]:
        words = self.query.lower().split()
        return [item for item in self.source() if all(word in self._text(item) for word in words)]

    def refresh(self) -> None:
        before, self.items = self.current, self.chosen()
        if order := self.order:
            key = order.key or (lambda item: _piece(order.cell(item))[0].lower())
            self.items = sorted(self.items, key=key, reverse=self.descending)
        if before is not None and self.current != before and before in self.items:
            self.cursor = self.items.index(before)
        self.move(0)

    def move(self, distance: int) -> None:
        self.cursor = max(min(self.cursor + distance, len(self.items) - 1), 0)

    def search(self, query: str) -> None:
        self.query = query
        self.refresh()

    def press(self, key: str) -> bool:
        titled = [column for column in self._shown if column.title]
        if distance := self._distance(key):
            self.move(distance)
        elif key == "enter" and self.current is not None:
            self.open(self.current)
        elif key in map(str, range(len(titled) + 1)):
            self.sort(titled[int(key) - 1] if int(key) else None)
        else:
            return False
        return True

    def sort(self, column: Column | None) -> None:
        """Numbers start with the largest, and the same column again turns the order round."""
        self.descending = not self.descending if column is self.order else bool(column and column.right)
        self.order = column
        self.refresh()
        self.cursor = self.cursor if column is None else 0

    def position(self) -> str:
        return f"{min(self.cursor + 1, len(self.items)):,}/{len(self.items):,}"

    def draw(self, width: int, height: int) -> list[Line]:
        self.refresh()
        self.height = rows = max(height - 1, 1)
        self._shown = [column for column in self.columns if column.needs <= width]
        spare = width - sum(column.width + 1 for column in self._shown) + 1
        flexible = sum(not column.width for column in self._shown) or 1
        widths = [column.width or max(spare // flexible, 4) for column in self._shown]
        if not self._top - rows < self.cursor < self._top + 2 * rows:  # a jump lands in the middle
            self._top = self.cursor - rows // 2
        self._top = max(min(self._top, self.cursor, len(self.items) - rows), self.cursor - rows + 1, 0)

        def line(cells: Iterable[Piece], style: str = "") -> Line:
            parts = zip(cells, self._shown, widths, strict=True)
            return [(fit(text, room, it.right) + " ", style or own) for (text, own), it, room in parts]

        arrow = "v" if self.descending else "^"
        lines = [line(((it.title + arrow * (it is self.order), "") for it in self._shown), "bold dim")]
        for index in range(self._top, min(self._top + rows, len(self.items))):
            cells = (_piece(column.cell(self.items[index])) for column in self._shown)
            lines.append(line(cells, "reverse" if index == self.cursor else ""))
        if not self.items:
            texts = ["Nothing matches the filter; esc clears it."] if self.query else self.empty
            lines += [row for text in ("", *texts) for row in wrap([("  ", ""), (text, "")], width)]
        return lines

    def _text(self, item: Item) -> str:
        return " ".join(_piece(column.cell(item))[0] for column in self.columns).lower()


def _piece(cell: str | Piece) -> Piece:
    return (cell, "") if isinstance(cell, str) else cell


class Document(Page):
    """Its lines are made again when `state` changes, and wrapped again when the width does."""

    hints = "j/k scroll  / search  n next  esc back"

    def __init__(self, screen: Screen, title: str = "", lines: Sequence[Line] = ()) -> None:
        super().__init__(screen)
        self.title, self._lines = title, lines
        self.top = 0
        self._rows: list[Line] = []
        self._hits: list[int] = []
        self._made: tuple[Any, ...] = ()
        self._seek = False

    def state(self) -> object:
        return None

    def lines(self) -> Sequence[Line]:
        return self._lines

    def search(self, query: str) -> None:
        self.query, self._seek = query, bool(query)

    def press(self, key: str) -> bool:
        if key in ("n", "N") and self.query:
            later = [hit for hit in self._hits if hit > self.top + 2]
            earlier = [hit for hit in self._hits if hit < self.top + 2]
            if self._hits:
                self.top = max(
                    ((later or self._hits)[0] if key == "n" else (earlier or self._hits)[-1]) - 2, 0
                )
            return True
        self.top = max(min(self.top + self._distance(key), len(self._rows) - self.height), 0)
        return bool(self._distance(key))

    def position(self) -> str:
        found = f"{len(self._hits):,} found  " if self.query else ""
        return f"{found}{min(self.top + self.height, len(self._rows)):,}/{len(self._rows):,}"

    def draw(self, width: int, height: int) -> list[Line]:
        self.height, state = height, self.state()
        if (state, width, self.query) != self._made:
            if (state,) != self._made[:1]:
                self._lines = self.lines()
            self._made, self._rows, self._hits = (state, width, self.query), [], []
            for line in self._lines:
                rows = list(wrap(_marked(line, self.query) if self.query else line, width))
                if self.query:
                    marked = (any(style == "reverse" and text for text, style in row) for row in rows)
                    self._hits += [len(self._rows) + number for number, hit in enumerate(marked) if hit]
                self._rows += rows
        if self._seek and self._hits:
            first = self._hits[0]
            self.top, self._seek = 0 if first < height - 2 else first - height // 3, False
        self.top = max(min(self.top, len(self._rows) - height), 0)
        return self._rows[self.top : self.top + height]


class Question(Document):
    """`y` counts only once all of `lines` has been on the screen, so neither padding nor typing ahead agrees."""

    def __init__(
        self,
        screen: Screen,
        title: str,
        lines: Sequence[Line],
        agreed: Callable[[], None],
        more: Sequence[Line] = (),
    ) -> None:
        super().__init__(screen, title, [*lines, *more])
        self._asked, self._agreed = lines, agreed
        self._seen = 0  # rows, from the top without a break
        self._read = False

    def draw(self, width: int, height: int) -> list[Line]:
        rows = super().draw(width, height)
        self._seen = max(self._seen, self.top + height) if self.top <= self._seen else self._seen
        self._read = self._seen >= sum(1 for line in self._asked for _ in wrap(line, width))
        self.hints = "y yes  n no" if self._read else "space to read on before you answer  n no"
        return rows

    def press(self, key: str) -> bool:
        if key == "n" or (key == "y" and self._read):
            self.screen.back()
            if key == "y":
                self._agreed()
        elif key not in ("esc", "q", "ctrl-c"):
            super().press(key)
        return key not in ("esc", "q", "ctrl-c")


def _marked(line: Line, query: str) -> Line:
    query = inert(query).lower()
    if query not in inert(plain(line)).lower():
        return line
    marked = line[:1] if len(line) > 1 else [("", "")]  # the margin
    for text, style in line[len(line) > 1 :]:
        text, start = inert(text), 0
        lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
        while (at := lowered.find(query, start)) >= 0:
            marked += (text[start:at], style), (text[at : at + len(query)], "reverse")
            start = at + len(query)
        marked.append((text[start:], style))
    return marked


def heading(text: str) -> list[Line]:
    return [[], [(text, "bold")]]


def fact(label: str, text: str, style: str = "") -> Line:
    return [(f"{label:<10}", "dim"), (text, style)]
