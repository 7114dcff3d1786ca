"""The extension's imports run one way, and its generated files match the Python that they come from."""

import re
from graphlib import TopologicalSorter

import pytest

from scripts.generate_extension_code import FOLDER, generated_files
from tests.support.paths import ROOT

EXTENSION = ROOT / "extension"
# Each folder may import from itself and from those before it.
CONTENT_LAYERS = [
    *("generated", "content/dom", "content/privacy", "content/capture"),
    *("content/overlay", "content/record", "content/act", "content"),
]
ALLOWED = {folder: CONTENT_LAYERS[: index + 1] for index, folder in enumerate(CONTENT_LAYERS)} | {
    "content/page-world": [],
    "worker": ["generated", "content/dom", "content/privacy", "worker"],
    "panel": ["generated", "worker", "panel"],
}


@pytest.fixture(scope="module")
def imports():
    """Return the modules that each module imports, also for their types alone."""
    statement = re.compile(r'^(?:/\*\* @)?import (?:[^"]* from )?"([^"]+)"', re.MULTILINE)
    return {
        module: {(module.parent / name).resolve() for name in statement.findall(module.read_text(encoding="utf-8"))}
        for module in EXTENSION.rglob("*.js")
    }


def folder_of(module):
    return module.parent.relative_to(EXTENSION).as_posix()


def test_imports_run_one_way(imports):
    assert len(imports[EXTENSION / "content" / "main.js"]) > 5
    pairs = [(module, imported) for module in imports for imported in imports[module]]
    assert [pair for pair in pairs if folder_of(pair[1]) not in ALLOWED[folder_of(pair[0])]] == []


def test_no_imports_form_a_cycle(imports):
    TopologicalSorter(imports).prepare()


@pytest.mark.parametrize("name", generated_files())
def test_a_generated_file_is_up_to_date(name):
    assert (FOLDER / name).read_text(encoding="utf-8") == generated_files()[name], "run `make generate`"
