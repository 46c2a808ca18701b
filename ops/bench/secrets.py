"""What masking finds in public chats, and how its time grows with a text built to slow it.

`python -m ops.bench.secrets FOLDER` prints each find in its surroundings, for a reader to judge.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ledger.wire.secrets import mask, spans

CHATS = ("beam-tuning", "locomo-tuning", "memora-chats", "memora-tuning", "realmem-tuning")
REPEATED = (
    *("a", "aB1", "4", "4111 ", " ", "://a:", "sk-", "eyJ", "密码", "Bearer a", "token="),
    *("password ", "password=", "password is ", 'password: "', "password='a", "password for a "),
    *("passphrase is a", "use a as my ", "BEGIN PRIVATE KEY " + "A" * 16 + " "),
)


def turns(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        if isinstance(text := data.get("content", data.get("text")), str):
            yield text
        data = list(data.values())
    if isinstance(data, list):
        for part in data:
            yield from turns(part)


def seconds(text: str) -> float:
    start = time.process_time()
    mask(text)
    return time.process_time() - start


def main(folder: Path) -> None:
    for name in CHATS:
        texts = list(turns(json.loads((folder / f"{name}.json").read_bytes())))
        start = time.process_time()
        found = [(text, span) for text in texts for span in spans(text)]
        taken = time.process_time() - start
        for text, (start, end) in found:
            print("   ", repr(f"{text[:start][-50:]}«{text[start:end][:80]}»{text[end:][:25]}"))
        print(
            f"{name}: {len(found)} finds in {len({text for text, _ in found})} of {len(texts)} "
            f"turns, {sum(map(len, texts))} characters, {taken:.1f} s"
        )
    for piece in REPEATED:
        short, long = (seconds(piece * (size // len(piece))) for size in (25_000, 100_000))
        print(f"{piece!r}: 4 times the text takes {long / short:.1f} times as long, {long:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
