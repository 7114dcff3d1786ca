import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OUR_OWN = {"dualvcr", "dualvcr_db", "dualvcr_replay"}
APART = "browsergym"
"""An extra that is installed in an environment of its own."""


def imported_by(*folders):
    for path in chain.from_iterable((ROOT / folder).rglob("*.py") for folder in folders):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_package_that_the_product_imports_is_declared():
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    providers = packages_distributions()
    modules = set(imported_by("backend", "db", "replay")) - sys.stdlib_module_names - OUR_OWN - {APART, "gymnasium"}
    assert {module for module in modules if declared.isdisjoint(map(canonicalize_name, providers[module]))} == set()


def test_the_lock_pins_every_dependency_within_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    extras = (lines for name, lines in PROJECT["optional-dependencies"].items() if name != APART)
    for wanted in map(Requirement, chain(PROJECT["dependencies"], *extras)):
        assert versions[canonicalize_name(wanted.name)] in wanted.specifier, "run `make lock`"
