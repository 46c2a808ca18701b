"""The official MCP client, for tests that do not want to be async."""

import json
import os
import re
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


class Assistant:
    def __init__(self, portal, client):
        self._portal = portal
        self._client = client
        self.instructions = client.instructions
        self.called = set()

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def result(self, tool, /, **arguments):
        self.called.add(tool)
        return self._portal.call(self._client.call_tool, tool, arguments)

    def __call__(self, tool, /, **arguments):
        """The tool's own text, without a snapshot before it."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[-1].text

    def json(self, tool, /, **arguments):
        return json.loads(self(tool, **arguments))

    def refused(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[-1].text


def handle_in(answer):
    """The argument that a chat passes from then on."""
    return {"conversation": re.search(r"conv_\w+", answer)[0]}


@contextmanager
def connected(transport, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(transport, **options)) as client,
    ):
        yield Assistant(portal, client)


def over_http(api, auth=None, path="/mcp", **options):
    """With `auth`, the client has no key."""
    headers = {} if auth else {"Authorization": f"Bearer {api.key}", **api.headers}

    @asynccontextmanager
    async def transport():
        async with (
            httpx2.AsyncClient(
                headers=headers, auth=auth, timeout=90, trust_env=False, verify=False
            ) as http,
            streamable_http_client(api.url + path, http_client=http) as streams,
        ):
            yield streams

    return connected(transport(), **options)


def over_stdio(*arguments, mode="auto", **env):
    env = {**os.environ, **{name: str(value) for name, value in env.items() if value is not None}}
    command = ["-m", "ledger", "mcp", *arguments]
    server = StdioServerParameters(command=sys.executable, args=command, env=env)
    return connected(server, mode=mode)
