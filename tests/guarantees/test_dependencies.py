"""A package that we import is declared, so it does not go when another package drops it."""

import ast
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def imported_modules(folder):
    """Each top-level module, with a file that imports it."""
    found = {}
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0]: file for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                found[node.module.partition(".")[0]] = file
    return found


@pytest.mark.parametrize(
    ("folders", "extras"),
    [(["src"], EXTRAS.keys() - {"dev"}), (["examples", "ops", "tests"], EXTRAS.keys())],
    ids=["the product", "its tests and tools"],
)
def test_every_installed_package_that_is_imported_is_declared(folders, extras):
    requirements = PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]]
    declared = {canonicalize_name(Requirement(line).name) for line in requirements}
    declared.add(PROJECT["name"])
    providers = packages_distributions()
    undeclared = {
        module: str(file.relative_to(ROOT))
        for folder in folders
        for module, file in imported_modules(folder).items()
        if module in providers and declared.isdisjoint(map(canonicalize_name, providers[module]))
    }
    assert undeclared == {}
