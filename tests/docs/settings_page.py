"""Writes the settings reference from the descriptions of the fields of `Settings`."""

import json
from pathlib import Path

from pydantic import BaseModel
from pydantic_settings import BaseSettings

from ledger.settings import Settings

COMMAND = "python -m tests.docs.settings_page"
PAGE = Path(__file__).parents[2] / "docs/reference/settings.md"
_START = f"""\
<!-- Written by `{COMMAND}`. Edit src/ledger/settings instead. -->
# Settings

Each setting is an environment variable, and none is required. For example,
`LEDGER_EMBEDDER=none ledger serve` starts a server without an embedding model.

`LEDGER_HOST`, `LEDGER_PORT` and `LEDGER_WORKERS` set the defaults of `ledger serve`.
The `LEDGER_PORT=tcp://…` that Kubernetes sets for a Service named `ledger` is ignored.

In an env file, write each value alone. Some programs that read such files leave quotes, a comment
or `${{NAME}}` in the value. The ledger refuses such a value, and names the variable. A path that
exists, and a secret that you choose, may contain those characters.
"""


def render():
    groups = {
        base.__name__.removesuffix("Settings"): list(base.model_fields)
        for base in Settings.__bases__
        if issubclass(base, BaseModel) and base is not BaseSettings
    }
    grouped = {name for names in groups.values() for name in names}
    general = [name for name in Settings.model_fields if name not in grouped]
    return _START + "".join(map(_table, {"General": general, **groups}.items()))


def _table(group):
    title, names = group
    return f"\n## {title}\n\n| Variable | Default | Meaning |\n|---|---|---|\n" + "".join(
        map(_row, names)
    )


def _row(name):
    field = Settings.model_fields[name]
    if not field.description:
        raise ValueError(f"give the setting {name} a description")
    is_unset = field.default_factory is not None or field.default is None
    default = "" if is_unset else f"`{json.dumps(field.default)}` ".replace('"', "")
    return f"| `LEDGER_{name.upper()}` | {default}| {field.description} |\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
