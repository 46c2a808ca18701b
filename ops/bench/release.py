"""Release 1.1.0, checked out with git, so that one run measures it beside today's code."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

COMMIT = "0848592"
_REPOSITORY = Path(__file__).parents[2]


@contextmanager
def checked_out(commit: str = COMMIT) -> Iterator[dict[str, str]]:
    """Gives the variables with which this Python imports that release's `ledger` and `ops`."""
    with tempfile.TemporaryDirectory(prefix="ledger-release-") as name:
        folder, archive = Path(name), Path(name) / "release.tar"
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=_REPOSITORY, check=True)
        subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
        (folder / "src/ops").symlink_to(folder / "ops")
        _give_own_stemmer(folder)
        yield {"PYTHONPATH": str(folder / "src"), "PYTHONSAFEPATH": "1"}


def _give_own_stemmer(folder: Path) -> None:
    """It installs snowballstemmer, which would hand its work to today's PyStemmer if it could."""
    (folder / "src/Stemmer.py").write_text("raise ImportError")
    if not find_spec("snowballstemmer"):
        options = ["--quiet", "--no-deps", "--target", "src", "--constraint", "constraints.txt"]
        install = [sys.executable, "-m", "pip", "install", *options, "snowballstemmer"]
        subprocess.run(install, cwd=folder, check=True)


def with_these_benchmarks(code: dict[str, str]) -> dict[str, str]:
    """Variables that import today's `ops`, and the `ledger` that `code` chooses, if any."""
    paths = filter(None, [(code or os.environ).get("PYTHONPATH")])
    return code | {"PYTHONPATH": os.pathsep.join([str(_REPOSITORY), *paths])}
