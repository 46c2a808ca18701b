"""Recall time beside mem0, question by question in one run, with the same model.

    python -m venv /tmp/mem0 && /tmp/mem0/bin/pip install mem0ai onnxruntime tokenizers
    python -m ops.bench.recall_peer /tmp/mem0/bin/python [FILE] [--database sqlite|postgres]

mem0 is timed inside its process, on its local store, with no language model and no telemetry.
The ledger is timed over HTTP, and each recall includes its durable reinforcement.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median

from ops.bench import locomo
from ops.bench.recall_client import DATABASES, parser_for, serving
from ops.bench.recall_quality import store
from ops.bench.sides import Mem0

MOST_RATIO = 0.5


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
            texts = (f"{one['speaker']}: {one['content']}" for one in turns)
            ids = mem0.call(name, "add", [{"role": "user", "content": text} for text in texts])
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
