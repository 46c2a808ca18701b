"""Memory for Pydantic AI. It needs `cognition-ledger[pydantic-ai]`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from ledger.client.clients import AsyncClient, Client
from ledger.client.errors import ArgumentError
from ledger.client.forks import RECENT_TURNS, Opening, Said, opening_of
from ledger.client.prompt_parts import PromptParts
from ledger.client.provenance import Provenance
from ledger.client.tool_results import records_in
from ledger.client.user_memory import TIMEOUT_SECONDS, UserMemory, require_timeout
from ledger.wire.errors import LedgerError

try:
    from anyio import CancelScope
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, messages
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapRunHandler
    from pydantic_ai.exceptions import AgentRunError, ModelRetry, UserError
    from pydantic_ai.models import ModelRequestContext
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "Pydantic AI is an extra: install cognition-ledger[pydantic-ai]"
    ) from error

__all__ = ["LedgerMemory"]

# Outside the other capabilities, it sees whether one of them refuses a request.
_ORDERING = CapabilityOrdering(position="outermost")

_is_inside_a_run = ContextVar("is_inside_a_run", default=False)


@dataclass
class LedgerMemory(AbstractCapability[Any]):
    """For `Agent(capabilities=...)`: context, turns and tools, over either kind of client.

    user_id: by default the run's `user_id`, or else the client's scope.
    max_tokens: of the context.
    timeout: seconds for each call to the ledger, with its retries.
    strict: a ledger that fails, fails the run. Otherwise that is logged, and the run goes on.
    tools: False offers the model none.
    """

    client: Client | AsyncClient
    _: KW_ONLY
    user_id: str | None = None
    max_tokens: int = 2000
    timeout: float = TIMEOUT_SECONDS
    strict: bool = False
    tools: bool = True

    def __post_init__(self) -> None:
        require_timeout(self.timeout)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A client cannot be written in a spec."""

    def get_ordering(self) -> CapabilityOrdering:
        return _ORDERING

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        if None not in (self.user_id, ctx.user_id) and self.user_id != ctx.user_id:
            raise ArgumentError("the run names another user than its memory does", field="user_id")
        user_id = ctx.user_id if self.user_id is None else self.user_id
        memory = UserMemory(
            self.client,
            user_id,
            self.max_tokens,
            self.timeout,
            self.strict,
            lambda: ctx.conversation_id,
        )
        kind = _Reader if _is_inside_a_run.get() else _Recorder
        return kind(memory, self.tools, id=self.id)


@dataclass
class _Reader(AbstractCapability[Any]):
    """One run's context and tools. A sub-agent gets no more, since the user is not talking to it.

    The context is read once, so that the prompt's start stays the same, and after each `forget`.

    given: by step, what the model was given.
    """

    memory: UserMemory
    tools: bool
    asked: str = ""
    parts: PromptParts | None = None
    forgets: int = 0
    given: dict[int, Provenance] = field(default_factory=dict)

    def get_ordering(self) -> CapabilityOrdering:
        return _ORDERING

    async def before_run(self, ctx: RunContext[Any]) -> None:
        _history, asked = _conversation(ctx)
        self.asked = "\n".join(asked)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """This hook sees the history as processors have cut it, and its changes are not kept."""
        sent, parameters = request_context.messages, request_context.model_request_parameters
        if self.parts is None or self.forgets != self.memory.forgets:
            self.forgets = self.memory.forgets
            self.parts = await self.memory.context(self.asked, [said.text for said in _said(sent)])
        given = self.parts.provenance.with_more(_records_held(sent), self.memory.tools_position)
        self.given[_step_of(ctx)] = given
        if self.parts.standing:
            standing = messages.InstructionPart(self.parts.standing, dynamic=True)
            instructions = [*(parameters.instruction_parts or ()), standing]
            parameters = replace(parameters, instruction_parts=instructions)
        if self.parts.relevant:
            sent = _with_relevant(sent, self.parts.relevant)
        return replace(request_context, messages=sent, model_request_parameters=parameters)

    def get_toolset(self) -> FunctionToolset[Any] | None:
        return FunctionToolset(self.memory.tools) if self.tools else None


@dataclass
class _Recorder(_Reader):
    """Also stores a run's turns when it ends, however it ends.

    A step is a request to the model and its response. Steps count from 0.

    queued: parts that were seen waiting in the run's queue.
    heard: by step, what the user said.
    refused: the steps that another capability stopped, or answered in the model's place.
    """

    history: list[Said] = field(default_factory=list)
    queued: list[messages.UserPromptPart] = field(default_factory=list)
    heard: dict[int, list[str]] = field(default_factory=dict)
    refused: set[int] = field(default_factory=set)
    opening: Opening | None = None
    response: messages.ModelResponse | None = None
    failure: BaseException | None = None

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        self.history, self.heard[0] = _conversation(ctx)
        result: AgentRunResult[Any] | None = None
        try:
            result = await handler()
        except Exception as error:
            # Only what `before_run` or `after_run` raises comes here without `on_run_error`.
            if self.failure is None and self.response is None and _is_refusal(error):
                self.refused.add(0)
            raise
        else:
            return result
        finally:
            with CancelScope(shield=True):
                await self._store(ctx, self.heard, _replies(result) if result else {})

    async def on_run_error(
        self, ctx: RunContext[Any], *, error: BaseException
    ) -> AgentRunResult[Any]:
        self.failure = error
        raise error

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, handler: Any
    ) -> messages.ModelResponse:
        step = _step_of(ctx)
        self._watch_queue(ctx)
        self.response = None
        try:
            with _inside_a_run():
                response: messages.ModelResponse = await handler(request_context)
        except Exception as error:
            if error is not self.failure and _is_refusal(error):
                self.refused.add(step)
            raise
        else:
            if self.response is None and self.failure is None:
                self.refused.add(step)
        finally:
            self.heard.setdefault(step, []).extend(self._delivered(ctx))
        if self.opening is None and any(use.tool_name == "remember" for use in response.tool_calls):
            # A note is forgotten with the turn that led to it only if it follows that turn.
            await self._store(ctx, {}, {})
        return response

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: messages.ModelResponse
    ) -> messages.ModelResponse:
        self.response = response
        return response

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: Any, error: Exception
    ) -> messages.ModelResponse:
        self.failure = error
        raise error

    async def after_node_run(self, ctx: RunContext[Any], *, node: Any, result: Any) -> Any:
        self._watch_queue(ctx)
        return result

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, args: Any, handler: Any, **_tool: Any
    ) -> Any:
        with _inside_a_run():
            return await handler(args)

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output: Any, handler: Any, **_output: Any
    ) -> Any:
        with _inside_a_run():
            return await handler(output)

    def _watch_queue(self, ctx: RunContext[Any]) -> None:
        """What a request's own hooks enqueue is delivered at once, and so is never seen here."""
        for pending in ctx.pending_messages or ():
            for message in pending.messages:
                self.queued += [part for part in _prompts(message) if part not in self.queued]

    def _delivered(self, ctx: RunContext[Any]) -> list[str]:
        if not self.queued:
            return []
        parts = [part for message in ctx.messages for part in _prompts(message)]
        delivered = [part for part in parts if part in self.queued]
        self.queued = [part for part in self.queued if part not in delivered]
        return [text for part in delivered if (text := _text_of(part.content))]

    async def _opening(self, ctx: RunContext[Any]) -> Opening:
        if not self.heard[0] or 0 in self.refused:
            return Opening([], self.heard[0])
        asked = self.memory.client.memories.list(thread=ctx.conversation_id, limit=RECENT_TURNS)
        thread = await self.memory.attempt("its thread", asked, [])
        return opening_of(self.history, self.heard[0], thread[::-1], datetime.now(UTC))

    async def _store(
        self,
        ctx: RunContext[Any],
        heard: dict[int, list[str]],
        replies: dict[int, messages.ModelResponse],
    ) -> None:
        """The opening comes first, with the same ids each time, so it is stored once."""
        opening = self.opening = self.opening or await self._opening(ctx)
        heard = {**heard, 0: opening.new}
        said: list[dict[str, Any]] = []
        for step in sorted({*heard, *replies} - self.refused):
            said += [{"role": "user", "content": text} for text in heard.get(step, ())]
            if (reply := replies.get(step)) and reply.text:
                given = self.given.get(step, Provenance())._replace(model=reply.model_name)
                said.append({"role": "assistant", "content": reply.text, **given.fields()})
        if said:
            turns = [
                {"role": turn.role, "content": turn.content, "id": turn.message_id}
                for turn in opening.known
            ]
            turns += [{**turn, "id": f"{ctx.run_id}:{place}"} for place, turn in enumerate(said)]
            await self.memory.add(turns, ctx.conversation_id)


@contextmanager
def _inside_a_run() -> Iterator[None]:
    token = _is_inside_a_run.set(True)
    try:
        yield
    finally:
        _is_inside_a_run.reset(token)


def _step_of(ctx: RunContext[Any]) -> int:
    return sum(
        isinstance(message, messages.ModelResponse) and message.run_id == ctx.run_id
        for message in ctx.messages
    )


def _records_held(sent: Sequence[messages.ModelMessage]) -> list[str]:
    """Those in the memory tools' results, the latest first."""
    parts = [part for message in reversed(sent) for part in message.parts]
    results = (part for part in parts if isinstance(part, messages.ToolReturnPart))
    return [record for part in results for record in records_in(part.tool_name, part.content)]


def _with_relevant(sent: list[messages.ModelMessage], text: str) -> list[messages.ModelMessage]:
    """It ends each request since the user spoke, with the scope of that one request.

    Pydantic AI then shows the last one alone, in the form that the provider takes, and puts a
    cache's breakpoint before it.
    """
    part = messages.SystemPromptPart(text, scope="request")
    start = max((place for place, message in enumerate(sent) if _prompts(message)), default=0)
    return [
        replace(message, parts=[*message.parts, part])
        if place >= start and isinstance(message, messages.ModelRequest)
        else message
        for place, message in enumerate(sent)
    ]


def _is_refusal(error: Exception) -> bool:
    """A guardrail raises an error of its own. The framework's errors are failures."""
    return not isinstance(error, AgentRunError | UserError | ModelRetry | LedgerError)


def _replies(result: AgentRunResult[Any]) -> dict[int, messages.ModelResponse]:
    """By step, less structured output and the drafts that a validator sent back."""
    responses: list[messages.ModelResponse] = []
    left_out = set()
    for message in result.new_messages():
        if isinstance(message, messages.ModelResponse):
            responses.append(message)
        elif any(isinstance(part, messages.RetryFeedbackPart) for part in message.parts):
            left_out.add(len(responses) - 1)
    if responses and not responses[-1].tool_calls and not isinstance(result.output, str):
        left_out.add(len(responses) - 1)
    return {step: reply for step, reply in enumerate(responses) if step not in left_out}


def _conversation(ctx: RunContext[Any]) -> tuple[list[Said], list[str]]:
    """The history, and what the user asks. A chat interface gives that as the history's end."""
    earlier = [*ctx.messages]
    if ctx.prompt:
        asked = [_text_of(ctx.prompt)]
    else:
        asked = [_text_of(part.content) for part in _prompts(earlier[-1])] if earlier else []
        if asked:
            earlier.pop()
    return _said(earlier), [text for text in asked if text]


def _said(history: Sequence[messages.ModelMessage]) -> list[Said]:
    turns = []
    for message in history:
        if isinstance(message, messages.ModelResponse):
            turns.append(Said("assistant", message.text or ""))
        turns += [Said("user", _text_of(part.content)) for part in _prompts(message)]
    return [said for said in turns if said.text]


def _prompts(message: messages.ModelMessage) -> list[messages.UserPromptPart]:
    """Tools add parts that look like the user's, so a request with a tool's result has none."""
    if any(isinstance(part, messages.ToolReturnPart) for part in message.parts):
        return []
    return [part for part in message.parts if isinstance(part, messages.UserPromptPart)]


def _text_of(content: str | Sequence[messages.UserContent]) -> str:
    parts = [content] if isinstance(content, str) else content
    texts = (part.content if isinstance(part, messages.TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
