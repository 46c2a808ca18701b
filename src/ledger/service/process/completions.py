"""Read what an OpenAI-compatible endpoint answered: the model's text, or why there is none."""

import re
from typing import Any, NamedTuple

from ledger.wire.errors import UnavailableError

CONTENT_FILTER = "content_filter"

_CODE = re.compile(r"[\w.-]{1,48}", re.ASCII)
_LEAST_CUT_TOKENS = 4096
"""Ollama's default context."""
_CUT_SLACK_TOKENS = 4


class ModelError(UnavailableError):
    """A failed call to the extractor's model.

    Its message is logged and shows in status, so it quotes no text and no secret.
    """

    tokens = 0


class PromptRefusedError(ModelError):
    """A call that failed because of what its prompt holds. One with fewer turns may succeed."""


class Completion(NamedTuple):
    text: str
    tokens: int = 0


def completion_in(body: Any, estimated_tokens: int) -> Completion:
    """`estimated_tokens` is the size of the prompt that was sent."""
    try:
        usage = body.get("usage") or {}
        tokens = _tokens_in(usage)
        try:
            _check_read_whole(usage.get("prompt_tokens"), estimated_tokens)
            return Completion(_text_in(body["choices"][0]), tokens)
        except ModelError as error:
            error.tokens = tokens
            raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError("the endpoint's reply is not a chat completion") from None


def error_in(body: Any) -> Any:
    """Gemini wraps its error in a list, and a gateway may put one in a choice."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return None
    if body.get("object") == "error":
        return body
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    return body.get("error") or (choice.get("error") if isinstance(choice, dict) else None)


def codes_of(error: Any) -> list[str]:
    """The provider's own names for an error. Its message is left out, since it may quote a turn."""
    if not isinstance(error, dict):
        return []
    given = (error.get(name) for name in ("code", "type", "status"))
    codes = (str(code) for code in given if code is not None)
    return list(dict.fromkeys(filter(_CODE.fullmatch, codes)))


def _text_in(choice: dict[str, Any]) -> str:
    reason = choice.get("finish_reason") or ""
    if reason.startswith(CONTENT_FILTER):
        raise PromptRefusedError("the endpoint's content filter withheld the reply")
    if reason == "length":
        raise ModelError("the reply was cut off at the token limit")
    message = choice["message"]
    if message.get("refusal"):
        raise PromptRefusedError("the model refused")
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    if text.strip():
        return str(text)
    # Some servers take structured output for thinking. Real thinking ends in prose.
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    if reasoning.rstrip().endswith(("}", "]", "```")):
        return str(reasoning)
    raise ModelError("the reply has no text")


def _check_read_whole(read_tokens: object, estimated_tokens: int) -> None:
    """Ollama silently cuts a prompt that is too long, to its context or to half of that.

    Contexts are powers of two. A low count alone proves nothing, as some servers leave out what
    they have cached.
    """
    if not isinstance(read_tokens, int) or estimated_tokens <= max(read_tokens, _LEAST_CUT_TOKENS):
        return
    sizes = (_LEAST_CUT_TOKENS // 2 << doublings for doublings in range(8))
    if any(abs(read_tokens - size) <= _CUT_SLACK_TOKENS for size in sizes):
        raise PromptRefusedError(
            f"the endpoint cut the prompt to {read_tokens} tokens; give the model a longer context"
        )


def _tokens_in(usage: dict[str, Any]) -> int:
    parts = (usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens"))
    total = usage.get("total_tokens") or sum(parts)
    return total if isinstance(total, int) and 0 <= total < 2**32 else 0
