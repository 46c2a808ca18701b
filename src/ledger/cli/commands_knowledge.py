import click

from ledger.cli import bootstrap, mcp, reclassify

COMMANDS: list[click.Command] = [mcp.mcp, bootstrap.bootstrap, reclassify.reclassify]
