import random

import pytest

from ledger.domain.documents.sections import PASSAGE_BYTES, passages_of

GUIDE = """Read this first.

# Handbook
## Deploys
We deploy on Tuesdays.

```sh
# not a heading
make deploy
```

### Rollback
Run make undo.

Holidays
--------
Ask Petra.

## To be written
"""


def test_a_text_is_split_at_its_headings_and_each_passage_names_them():
    assert passages_of(GUIDE) == [
        "Read this first.",
        "Handbook > Deploys\n\nWe deploy on Tuesdays.\n\n```sh\n# not a heading\nmake deploy\n```",
        "Handbook > Deploys > Rollback\n\nRun make undo.",
        "Handbook > Holidays\n\nAsk Petra.",
        "Handbook > To be written",
    ]


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n"])
def test_line_endings_and_a_byte_order_mark_make_no_difference(ending):
    assert passages_of("\ufeff" + GUIDE.replace("\n", ending)) == passages_of(GUIDE)


def test_front_matter_is_text_and_no_heading():
    assert passages_of("---\ntitle: Hives\n---\nKeep them dry.\n## Wax\nMelt it.") == [
        "---\ntitle: Hives\n---\nKeep them dry.",
        "Wax\n\nMelt it.",
    ]


def test_no_word_is_lost_and_no_passage_is_long():
    chance = random.Random(5)
    starts = [
        "",
        "",
        "",
        "# ",
        "### ",
        "- ",
        "> ",
        "    ",
        "```\n",
        "[a]: ",
        "<div>",
        "\n",
        "===\n",
    ]
    for _ in range(100):
        words = iter(f"wörd{number}." for number in range(10**6))
        lines = [
            chance.choice(starts) + " ".join(next(words) for _ in range(chance.choice([1, 9, 300])))
            for _ in range(20)
        ]
        passages = passages_of("\n".join(lines))
        assert {word for line in lines for word in line.split() if word.startswith("w")} <= {
            word for passage in passages for word in passage.split()
        }
        assert max(len(passage.encode()) for passage in passages) < PASSAGE_BYTES + 600
