"""Runs the command line, as `python -m ledger`."""

from ledger.cli.main import main

if __name__ == "__main__":
    main()
