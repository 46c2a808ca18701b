"""Each example runs as a program of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
QUIET = {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("shared_knowledge", r"Tom finds: PostgreSQL\n.*3 share.granted\n4 share.revoked\n$"),
        ("traces", r"(\w{32}) ledger.recall\n.*\1 suggest a meal\n.*\1 is the decision's trace"),
        ("langgraph_memory", r"^plans / maya / next trip: city: Lisbon\n(?!.*QX81).*until.*Lisbon"),
        ("openai_agents_memory", r"was told:\n.*<relevant.*Is allergic to peanuts"),
        ("pydantic_ai_memory", r"To maya: Try the dal.*To tom: Satay"),
    ],
    ids=lambda one: one if one.isidentifier() else "",
)
def test_it_prints_what_it_shows(name, printed):
    command = [sys.executable, EXAMPLES / f"{name}.py"]
    done = subprocess.run(command, env=os.environ | QUIET, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(printed, done.stdout, re.DOTALL), done.stdout
