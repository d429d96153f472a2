"""Imports point downward and form no circle, wherever in a file they stand."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
# From the top down, as in docs/architecture.md.
ROOMS = (
    "__main__ cli view hook live audit traffic corpora reports evaluation config scanning analyzer rules "
    "detect provenance tools secrets readers protocol policy destinations text files findings events errors"
).split()


def modules(source):
    named = {".".join(path.relative_to(source).with_suffix("").parts): path for path in source.rglob("*.py")}
    return {name.removesuffix(".__init__"): path for name, path in named.items()}


def imports(source):
    """The modules that each module imports. The package itself is the public API, and stands above them all."""
    known = modules(source)
    graph = {name: set() for name in known if name != "mcptaint"}
    for name, wanted in graph.items():
        for node in ast.walk(ast.parse(known[name].read_text("utf-8"))):
            if isinstance(node, ast.Import):
                wanted |= {alias.name for alias in node.names} & graph.keys()
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}"
                    wanted |= {whole if whole in known else node.module} & graph.keys()
                    assert node.module != "mcptaint" or whole in known or alias.name == "__version__", name
    return graph


def upward(graph):
    def floor(name):
        return ROOMS.index(name.split(".")[1])

    return [(name, other) for name in graph for other in sorted(graph[name]) if floor(other) < floor(name)]


def test_no_import_points_upward():
    assert upward(imports(SOURCE)) == []


def test_no_modules_import_each_other():
    graph = imports(SOURCE)
    assert set(TopologicalSorter(graph).static_order()) == set(graph)


@pytest.mark.parametrize("guard", ["def later():", "if TYPE_CHECKING:"])
def test_an_import_that_does_not_run_at_once_counts(tmp_path, guard):
    (package := tmp_path / "mcptaint").mkdir()
    (package / "events.py").write_text(f"{guard}\n    from mcptaint import analyzer\n")
    (package / "analyzer.py").write_text("import mcptaint.events\n")
    graph = imports(tmp_path)
    assert upward(graph) == [("mcptaint.events", "mcptaint.analyzer")]
    with pytest.raises(ValueError, match="cycle"):
        TopologicalSorter(graph).prepare()
