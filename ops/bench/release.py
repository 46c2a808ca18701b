"""An earlier release, checked out with git, so that one run measures it beside today's code."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

COMMIT = "0848592"
"""Release 1.1.0."""
FIRST_COMMIT = "9603c19"
"""Release 1.0.0, against which the targets for writing were set."""
_DROPPED = {
    "django_htmx": "django-htmx",
    "snowballstemmer": "snowballstemmer",
    "swagger_ui": "swagger-ui-py",
}
"""The packages that those releases need, and today's code does not install."""
_REPOSITORY = Path(__file__).parents[2]


@contextmanager
def checked_out(commit: str = COMMIT) -> Iterator[dict[str, str]]:
    """Gives the variables with which this Python imports that release's `ledger` and `ops`."""
    with tempfile.TemporaryDirectory(prefix="ledger-release-") as name:
        folder, archive = Path(name), Path(name) / "release.tar"
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=_REPOSITORY, check=True)
        subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
        (folder / "src/ops").symlink_to(folder / "ops")
        _install_dropped(folder)
        yield {"PYTHONPATH": str(folder / "src"), "PYTHONSAFEPATH": "1"}


def _install_dropped(folder: Path) -> None:
    # snowballstemmer would hand its work to today's PyStemmer if it could.
    (folder / "src/Stemmer.py").write_text("raise ImportError")
    if missing := [package for module, package in _DROPPED.items() if not find_spec(module)]:
        options = ["--quiet", "--no-deps", "--target", "src", "--constraint", "constraints.txt"]
        install = [sys.executable, "-m", "pip", "install", *options, *missing]
        subprocess.run(install, cwd=folder, check=True)


def with_these_benchmarks(code: dict[str, str]) -> dict[str, str]:
    """Variables that import today's `ops`, and the `ledger` that `code` chooses, if any."""
    paths = filter(None, [(code or os.environ).get("PYTHONPATH")])
    return code | {"PYTHONPATH": os.pathsep.join([str(_REPOSITORY), *paths])}
