"""The settings for checkpoints and erasure."""

from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat, field_validator


class AuditSettings(BaseModel):
    """A path that is not set is within `home`."""

    installation: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9][A-Za-z0-9./_-]{0,127}$",
        description="Your installation's name in checkpoints, such as `ledger.example.org`. A log "
        "that has been signed keeps its name. By default, `ledger-` and 16 hex digits.",
    )
    signing_key_file: Path | None = Field(
        default=None,
        description="The file with the key that signs checkpoints, as 64 hex digits. Only "
        "rotating the key rewrites it. By default, `LEDGER_HOME/signing.key`.",
    )
    checkpoint_folder: Path | None = Field(
        default=None,
        description="The folder for signed checkpoints. By default, `LEDGER_HOME/checkpoints`.",
    )
    checkpoint_interval_seconds: PositiveFloat = Field(
        default=3600, description="How often a server signs each tenant's log."
    )
    erasure_folder: Path | None = Field(
        default=None,
        description="The folder in which erasures, revoked keys and legal holds are noted, so "
        "that a restore cannot undo them. By default, `LEDGER_HOME/erasures`.",
    )

    @field_validator("signing_key_file", "checkpoint_folder", "erasure_folder")
    @classmethod
    def _absolute_path(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()
