import click

from ledger.cli import embed

COMMANDS: list[click.Command] = [embed.embed]
