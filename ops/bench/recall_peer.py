"""Recall time beside mem0, question by question in one run, with the same model.

    python -m venv /tmp/mem0 && /tmp/mem0/bin/pip install mem0ai onnxruntime tokenizers
    python -m ops.bench.recall_peer /tmp/mem0/bin/python [FILE] [--database sqlite|postgres]

mem0 is timed inside its process, on its local store, with no language model and no telemetry.
The ledger is timed over HTTP, and each recall includes its durable reinforcement.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median

from ledger.recall import embedders
from ledger.settings import Settings
from ops.bench import locomo
from ops.bench.recall_client import DATABASES, parser_for, serving
from ops.bench.recall_quality import store

MOST_RATIO = 0.5


class Mem0:
    def __init__(self, stack: ExitStack, python: str) -> None:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        files = embedders.files_of(Settings.model_fields["embedder"].default)
        command = [python, "-P", Path(__file__).with_name("mem0_side.py"), folder, *files]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        self.seconds = 0.0

    def call(self, user: str, action: str, given: object) -> list[str]:
        print(json.dumps([user, action, given]), file=self._process.stdin, flush=True)
        ids, self.seconds = json.loads(self._process.stdout.readline())
        return ids

    def recall(self, user: str, query: str) -> list[str]:
        return self.call(user, "search", query)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("python", help="of an environment that has mem0")
    parser.add_argument("file", nargs="?", type=Path, default=locomo.DEFAULT_FILE)
    options = parser.parse_args()
    conversations = locomo.read(options.file)
    with ExitStack() as stack:
        ours = {one: stack.enter_context(serving(one)) for one in options.database or DATABASES}
        mem0, places = Mem0(stack, options.python), {}
        for name, turns, _questions in conversations:
            for database, client in ours.items():
                places[database, name] = store(client, name, turns, "threads")
            ids = mem0.call(name, "add", [f"{one['speaker']}: {one['content']}" for one in turns])
            places["mem0", name] = {one: place for place, one in enumerate(ids)}
        for client in ours.values():
            client.wait_for_embeddings()
        sides = {"mem0": mem0, **ours}
        seconds, scores = ({side: [] for side in sides} for _ in range(2))
        for name, _turns, questions in conversations:
            for asked in questions:
                for side, client in sides.items():
                    found = [places[side, name][one] for one in client.recall(name, asked.text)]
                    scores[side].append(asked.recall(found))
                    seconds[side].append(client.seconds)
    ratios = {side: median(seconds[side]) / median(seconds["mem0"]) for side in sides}
    for side in sides:
        print(
            f"{side}: median {1000 * median(seconds[side]):.1f} ms, {ratios[side]:.2f} of mem0's; "
            f"recall at 10 {fmean(scores[side]):.1f}"
        )
    sys.exit(any(ratios[side] > MOST_RATIO for side in ours))


if __name__ == "__main__":
    main()
