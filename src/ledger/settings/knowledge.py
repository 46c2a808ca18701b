"""Settings of the MCP server and of the commands that work on knowledge objects."""

from pydantic import BaseModel, Field, SecretStr


class KnowledgeSettings(BaseModel):
    user: str | None = Field(
        default=None,
        description="The user whose memory local commands such as `ledger mcp` work on. By "
        "default, your login name, which is saved in `LEDGER_HOME/user`.",
    )
    project: str | None = Field(
        default=None,
        description="The project in which `ledger mcp` and `ledger hook` work. The context that "
        "they give then leaves out other projects.",
    )
    url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="The server that the SDK and the commands `mcp`, `hook`, `bootstrap` and "
        "`reclassify` work on. So does `import`, for a folder or with `--merge`.",
    )
    api_key: SecretStr | None = Field(
        default=None, description="The API key for the server at `LEDGER_URL`."
    )

    mcp_preamble: bool = Field(
        default=True,
        description="Whether the MCP server's instructions include a summary of what is "
        "remembered.",
    )
    mcp_snapshot: bool = Field(
        default=True,
        description="Whether the first MCP tool result in a project includes what is remembered "
        "about that project.",
    )
    mcp_allowed_origins: list[str] = Field(
        default_factory=list,
        description="The other web origins that may call `/mcp`, as a JSON list.",
    )
    public_url: str | None = Field(
        default=None,
        pattern=r"^https://[^\s/?#@]+/?$",
        description="The `https` origin at which clients reach the server. OAuth needs it, "
        "except on loopback.",
    )
