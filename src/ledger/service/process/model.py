"""The call to the model: an OpenAI-compatible endpoint, or a Python function.

The request has only what OpenAI, Ollama, vLLM and llama.cpp all read. They disagree on the name
of the limit on a reply's tokens, so the user gives that in `extractor_options`.
"""

import asyncio
import inspect
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ledger.domain.extraction import extraction_prompt
from ledger.domain.extraction.extraction_prompt import Prompt
from ledger.domain.search.context import estimate_tokens
from ledger.service.process import completions, faults
from ledger.service.process.completions import Completion, ModelError, PromptRefusedError
from ledger.settings import Settings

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
_MAY_BE_ABOUT_THE_PROMPT = {"400", "403", "413", "422", "451"}
_NO_TURNS = {"role": "user", "content": '{"new_turns": []}'}


def label_of(settings: Settings) -> str | None:
    chosen = settings.extractor
    if callable(chosen):
        chosen = f"python:{getattr(chosen, '__qualname__', type(chosen).__qualname__)}"
    return chosen and extraction_prompt.label_of(chosen)


class Model:
    def __init__(self, settings: Settings) -> None:
        self.label = label_of(settings)
        self._settings = settings
        options = settings.extractor_options
        self._wishes = {name: wish for name, wish in _WISHES.items() if name not in options}
        self._options = {name: value for name, value in options.items() if value is not None}

    def ask(self, messages: Prompt) -> Completion:
        chosen = self._settings.extractor
        return _call(chosen, messages) if callable(chosen) else self._post(messages)

    @cached_property
    def _endpoint(self) -> "outgoing.RemoteService":
        from ledger import outgoing

        settings = self._settings
        url = outgoing.url_of(settings.extractor_url or "", "LEDGER_EXTRACTOR_URL")
        key = settings.extractor_api_key and settings.extractor_api_key.get_secret_value()
        headers = outgoing.headers_of({}, key or None, "LEDGER_EXTRACTOR_API_KEY")
        if settings.extractor_api_key_header and "Authorization" in headers:
            bare_key = headers.pop("Authorization").removeprefix("Bearer ")
            headers[settings.extractor_api_key_header] = bare_key
        return outgoing.RemoteService(
            outgoing.without_ending(url, _PATH), headers, settings.extractor_timeout_seconds
        )

    def _post(self, messages: Prompt) -> Completion:
        wishes = self._wishes
        reply = self._send(messages, wishes)
        while refused := _refused_wish(reply, wishes):
            wishes = {name: wish for name, wish in wishes.items() if name != refused}
            reply = self._send(messages, wishes)
        if not _has_succeeded(reply):
            raise self._failure(reply, messages, wishes)
        self._wishes = wishes
        size = sum(estimate_tokens(message["content"]) for message in messages)
        return completions.completion_in(_body_of(reply), size)

    def _send(self, messages: Prompt, wishes: dict[str, Any]) -> "httpx.Response":
        from ledger import outgoing

        request = {"model": self._settings.extractor, "messages": messages, "stream": False}
        try:
            url = self._endpoint.url(_PATH)
            return self._endpoint.send("POST", url, json=wishes | self._options | request)
        except outgoing.NoReplyError as why:
            raise ModelError(f"the endpoint gave no reply {why}") from None

    def _failure(
        self, reply: "httpx.Response", messages: Prompt, wishes: dict[str, Any]
    ) -> ModelError:
        """Providers share no code for a prompt that they refuse, so one without turns is tried."""
        from ledger import outgoing

        codes = completions.codes_of(completions.error_in(_body_of(reply)))
        message = f"the endpoint answered {reply.status_code}{self._endpoint.via}"
        message += " with an error" if reply.is_success else ""
        message += f" ({', '.join(codes)})" if codes else ""
        if completions.CONTENT_FILTER in codes:
            return PromptRefusedError(message)
        may_be = _MAY_BE_ABOUT_THE_PROMPT.intersection([str(reply.status_code), *codes])
        if may_be and _has_succeeded(self._send([*messages[:-1], _NO_TURNS], wishes)):
            return PromptRefusedError(message)
        error = ModelError(message)
        error.retry_after = outgoing.retry_after(reply)
        return error


def _body_of(reply: "httpx.Response") -> Any:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def _has_succeeded(reply: "httpx.Response") -> bool:
    return reply.is_success and not completions.error_in(_body_of(reply))


def _refused_wish(reply: "httpx.Response", wishes: dict[str, Any]) -> str | None:
    if reply.status_code not in (400, 422):
        return None
    named = (wish for wish in wishes if any(name in reply.text for name in _NAMED_BY[wish]))
    return next(named, None)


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
