"""The sides of a comparison that run in processes of their own, and time their own calls."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path

from ledger.recall import embedders
from ledger.settings import Settings

_MEM0 = "mem0ai==2.2.1"
_POLL_SECONDS, _IDLE_POLLS = 0.001, 3


class Side:
    """A process that answers each line of JSON with another.

    seconds: how long the last call took. cpu_seconds: all that the process has used so far.
    """

    def __init__(
        self, stack: ExitStack, command: Sequence[object], env: Mapping[str, str] | None = None
    ) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))
        self.seconds = self.cpu_seconds = 0.0

    def call(self, user: str, action: str, given: object = None) -> list[str]:
        print(json.dumps([user, action, given]), file=self._process.stdin, flush=True)
        ids, self.seconds, self.cpu_seconds = json.loads(self._process.stdout.readline())
        return ids

    def wait_until_idle(self) -> None:
        """Threads that spin or work on after a call would take a core from the next side."""
        threads, idle_polls = Path(f"/proc/{self._process.pid}/task"), 0
        while idle_polls < _IDLE_POLLS:
            time.sleep(_POLL_SECONDS)
            idle_polls = 0 if any(map(_is_running, threads.iterdir())) else idle_polls + 1


def _is_running(thread: Path) -> bool:
    with suppress(OSError):  # It has ended.
        return (thread / "stat").read_text().rpartition(") ")[2].startswith("R")
    return False


class Mem0(Side):
    """mem0 with the ledger's default model. Its store is in `folder`, or else a new one."""

    def __init__(self, stack: ExitStack, python: Path, folder: Path | None = None) -> None:
        folder = folder or stack.enter_context(tempfile.TemporaryDirectory())
        files = embedders.files_of(Settings.model_fields["embedder"].default)
        super().__init__(
            stack, [python, "-P", Path(__file__).with_name("mem0_side.py"), folder, *files]
        )

    def recall(self, user: str, query: str) -> list[str]:
        return self.call(user, "search", query)


def mem0_installed(folder: Path) -> Path:
    """The Python of an environment in that folder, with mem0 and this one's model libraries."""
    python, done = folder / "bin/python", folder / _MEM0
    if not done.exists():
        same = [f"{name}=={version(name)}" for name in ("onnxruntime", "tokenizers")]
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", _MEM0, *same], check=True)
        done.touch()
    return python
