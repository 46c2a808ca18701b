"""The settings for checkpoints and erasure."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat, field_validator


class AuditSettings(BaseModel):
    """A path that is not set is within `home`."""

    installation: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9][A-Za-z0-9./_-]{0,127}$",
        description="The start of the origin of logs not signed yet, such as "
        "`ledger.example.org`. By default, `ledger-` and 16 hex digits.",
    )
    signing_key_file: Path | None = Field(
        default=None,
        description="A file of 64 hex digits, which only rotation rewrites. By default, "
        "`LEDGER_HOME/signing.key`.",
    )
    checkpoint_folder: Path | None = Field(
        default=None,
        description="Where checkpoints are written. By default, `LEDGER_HOME/checkpoints`.",
    )
    checkpoint_interval_seconds: PositiveFloat = Field(
        default=3600, description="How often a server signs each log."
    )
    erasure_folder: Path | None = Field(
        default=None,
        description="Where erasures, revocations and holds are noted. "
        "By default, `LEDGER_HOME/erasures`.",
    )

    @field_validator("signing_key_file", "checkpoint_folder", "erasure_folder")
    @classmethod
    def _absolute_path(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()
