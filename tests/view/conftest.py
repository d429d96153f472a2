import pytest
from view.drivers import PLANTED, THIEF, Viewer, Wire


@pytest.fixture
def view():
    made = []
    yield lambda *paths, **options: made.append(Viewer(*paths, **options)) or made[-1]
    for viewer in made:
        viewer.app.close()


@pytest.fixture
def wire(tmp_path):
    return Wire(tmp_path / "logs" / "notes.jsonl")


@pytest.fixture
def hijacked(wire):
    return wire.call("list_notes", "one").call("read_note", PLANTED).call("send_email", "Sent.", to=THIEF)
