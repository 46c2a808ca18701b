"""What type checkers read of the SDK agrees with what runs."""

import subprocess
import sys

from ops.generate_sdk import generate


def test_the_generated_files_are_fresh():
    for path, text in generate().items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m ops.generate_sdk"


def parts_loaded_by(code):
    command = [sys.executable, "-c", f"import sys, ledger; {code}; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True).split()
    return {name.split(".")[1] for name in loaded if name.startswith("ledger.")}


def test_importing_loads_nothing_and_a_public_name_loads_only_the_client():
    assert parts_loaded_by("pass") == set()
    assert parts_loaded_by("ledger.Client") == {"public", "client", "domain", "tracing", "wire"}
