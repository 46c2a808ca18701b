"""The call to the model: an OpenAI-compatible endpoint, or a Python function.

The request has only what OpenAI, Ollama, vLLM and llama.cpp all read. They disagree on the name
of the limit on a reply's tokens, so that is left to the server.
"""

import asyncio
import inspect
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ledger.domain.extraction import extraction_prompt
from ledger.domain.extraction.extraction_prompt import Prompt
from ledger.service.process import faults
from ledger.settings import Settings
from ledger.wire.errors import UnavailableError

if TYPE_CHECKING:
    import httpx

    from ledger import outgoing

_PATH = "/chat/completions"
_WISHES: dict[str, Any] = {
    "temperature": 0,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "facts", "strict": True, "schema": extraction_prompt.SCHEMA},
    },
}
"""Not every model takes these. One that a server refuses by name is left out from then on."""
_NAMED_BY = {"temperature": ["temperature"], "response_format": ["response_format", "json_schema"]}
_UNFINISHED = {
    "length": "the reply was cut off at the token limit",
    "content_filter": "the endpoint's content filter withheld the reply",
}


class ModelError(UnavailableError):
    """A failed call to the extractor's model.

    Its message is logged and shows in status, so it quotes no text and no secret.
    """

    tokens = 0


class Completion(NamedTuple):
    text: str
    tokens: int = 0


def label_of(settings: Settings) -> str | None:
    chosen = settings.extractor
    if callable(chosen):
        chosen = f"python:{getattr(chosen, '__qualname__', type(chosen).__qualname__)}"
    return chosen and extraction_prompt.label_of(chosen)


class Model:
    def __init__(self, settings: Settings) -> None:
        self.label = label_of(settings)
        self._settings = settings
        self._wishes = _WISHES

    def ask(self, messages: Prompt) -> Completion:
        chosen = self._settings.extractor
        return _call(chosen, messages) if callable(chosen) else self._post(messages)

    @cached_property
    def _endpoint(self) -> "outgoing.RemoteService":
        from ledger import outgoing

        settings = self._settings
        url = outgoing.url_of(settings.extractor_url or "", "LEDGER_EXTRACTOR_URL")
        key = settings.extractor_api_key and settings.extractor_api_key.get_secret_value()
        return outgoing.RemoteService(
            outgoing.without_ending(url, _PATH),
            outgoing.headers_of({}, key or None, "LEDGER_EXTRACTOR_API_KEY"),
            settings.extractor_timeout_seconds,
        )

    def _post(self, messages: Prompt) -> Completion:
        from ledger import outgoing

        endpoint, wishes = self._endpoint, self._wishes
        request = {"model": self._settings.extractor, "messages": messages, "stream": False}
        while True:
            try:
                reply = endpoint.send("POST", endpoint.url(_PATH), json=request | wishes)
            except outgoing.NoReplyError as why:
                raise ModelError(f"the endpoint gave no reply {why}") from None
            if reply.is_success:
                self._wishes = wishes
                return _answer_in(reply)
            if (refused := _refused_wish(reply, wishes)) is None:
                error = ModelError(f"the endpoint answered {reply.status_code}{endpoint.via}")
                error.retry_after = outgoing.retry_after(reply)
                raise error
            wishes = {name: wish for name, wish in wishes.items() if name != refused}


def _refused_wish(reply: "httpx.Response", wishes: dict[str, Any]) -> str | None:
    if reply.status_code not in (400, 422):
        return None
    return next((one for one in wishes if any(map(reply.text.__contains__, _NAMED_BY[one]))), None)


def _answer_in(reply: "httpx.Response") -> Completion:
    try:
        body = reply.json()
        choice = body["choices"][0]
        text, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        fault = "the model refused" if refusal else _UNFINISHED.get(choice.get("finish_reason"))
        tokens = _tokens_in(body.get("usage") or {})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ModelError("the endpoint's reply is not a chat completion") from None
    if fault or not isinstance(text, str):
        error = ModelError(fault or "the reply has no text")
        error.tokens = tokens
        raise error
    return Completion(text, tokens)


def _tokens_in(usage: dict[str, Any]) -> int:
    parts = (usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens"))
    total = usage.get("total_tokens") or sum(parts)
    return total if isinstance(total, int) and 0 <= total < 2**32 else 0


def _call(function: Callable[[Prompt], object], messages: Prompt) -> Completion:
    try:
        text = function(messages)
        if inspect.iscoroutine(text):
            text = asyncio.run(text)
    except Exception as error:
        faults.report(error, job="extraction")
        raise ModelError(f"the extractor raised {type(error).__name__}") from error
    if not isinstance(text, str):
        raise ModelError(f"the extractor must give the reply's text, not a {type(text).__name__}")
    return Completion(text)
