import click

from ledger.cli import checkpoints, export, verify

COMMANDS: list[click.Command] = [
    export.export,
    verify.verify,
    checkpoints.checkpoint,
    checkpoints.signing_key,
]
