"""The tools and the warm starts, on the official SDK. Both transports serve this."""

from collections.abc import Callable
from typing import Any

import anyio.to_thread
import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from ledger.mcp import conversations, knowledge_tools
from ledger.mcp.sessions import Session
from ledger.mcp.tool_sets import TOOL_SETS, ToolSet
from ledger.mcp.tools import Tool
from ledger.service.knowledge import knowledge
from ledger.service.process import faults
from ledger.wire.errors import LedgerError
from ledger.wire.knowledge import BriefingQuery
from ledger.wire.version import __version__

TOOLS = TOOL_SETS["all"].tools

RequestContext = ServerRequestContext[Any, Any]

_WARM_START_SECONDS = 5


def create_server(
    tool_set: ToolSet, session_of: Callable[[RequestContext], Session]
) -> Server[Any]:
    listing = [_listed(one) for one in tool_set.tools.values()]

    async def list_tools(_context: RequestContext, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(context: RequestContext, params: types.CallToolRequestParams) -> Any:
        if params.name not in tool_set.tools:
            raise MCPError(types.INVALID_PARAMS, f"no tool has the name {params.name[:64]!a}")
        session = session_of(context)
        async with session.turn:
            return await _call(session, tool_set.tools[params.name], params.arguments or {})

    async def greet(ctx: RequestContext, call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            result["instructions"] = await _instructions(tool_set, session_of(ctx))
        return result

    server: Server[Any] = Server(
        "cognition-ledger",
        title="Cognition Ledger",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware = [greet]
    return server


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect in ("changes", "removes"),
            open_world_hint=False,
        ),
    )


async def _call(session: Session, tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        answer = await anyio.to_thread.run_sync(conversations.call, session, tool, arguments)
    except Exception as error:
        return _result([_explained(error)], is_error=True)
    if answer.snapshot_of is None or tool is knowledge_tools.ko_context:
        return _result([answer.text], is_error=False)
    query = BriefingQuery(
        project=answer.snapshot_of, confined=True, layout="snapshot", all_kinds=True
    )
    snapshot = await _warm_start(lambda: session.runner.run(knowledge.briefing, query).text)
    return _result([snapshot, answer.text] if snapshot else [answer.text], is_error=False)


async def _instructions(tool_set: ToolSet, session: Session) -> str:
    preamble = ""
    if session.settings.mcp_preamble:
        preamble = await _warm_start(lambda: tool_set.preamble(session))
    return "\n\n".join(filter(None, tool_set.instructions(session, preamble)))


async def _warm_start(read: Callable[[], str]) -> str:
    """A courtesy: if the ledger is slow or away, the session goes on without."""
    with anyio.move_on_after(_WARM_START_SECONDS):
        try:
            return await anyio.to_thread.run_sync(read, abandon_on_cancel=True)
        except Exception as error:
            return f"Memory could not be loaded: {_explained(error)}"
    return "Memory could not be loaded in time; the context tool tries again."


def _explained(error: Exception) -> str:
    if isinstance(error, LedgerError):
        return str(error).encode(errors="backslashreplace").decode()
    faults.report(error)
    return f"the ledger failed ({faults.describe(error)}); its log has the cause"


def _result(texts: list[str], *, is_error: bool) -> types.CallToolResult:
    blocks: list[types.ContentBlock] = [types.TextContent(type="text", text=one) for one in texts]
    return types.CallToolResult(content=blocks, is_error=is_error)
