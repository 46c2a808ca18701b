"""The fault harness: `python -m ops.faults --help`. docs/faults.md says what it shows."""
