from pathlib import Path

from pydantic import BaseModel, Field, PositiveFloat, field_validator


class AuditSettings(BaseModel):
    """A path that is not set is within `home`."""

    installation: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9./_-]{0,127}$")
    signing_key_file: Path | None = None
    checkpoint_folder: Path | None = None
    checkpoint_interval_seconds: PositiveFloat = 3600
    erasure_folder: Path | None = None

    @field_validator("signing_key_file", "checkpoint_folder", "erasure_folder")
    @classmethod
    def _absolute_path(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()
