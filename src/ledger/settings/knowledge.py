"""Settings of the MCP server and of the commands that work on knowledge objects."""

from pydantic import BaseModel, Field, SecretStr


class KnowledgeSettings(BaseModel):
    user: str | None = None
    project: str | None = None
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    api_key: SecretStr | None = None

    mcp_preamble: bool = True
    mcp_snapshot: bool = True
    mcp_allowed_origins: list[str] = Field(default_factory=list)
    public_url: str | None = Field(default=None, pattern=r"^https://[^\s/?#@]+/?$")
