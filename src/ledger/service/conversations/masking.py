"""Masks the secrets in a request's messages, before anything stores or hashes them."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec.structs import asdict, replace

from ledger.domain.conversations import conversations as rules
from ledger.projections.conversations.conversations import digests_among
from ledger.settings import Settings
from ledger.store.models.view import View
from ledger.wire.conversations import NewMessages
from ledger.wire.secrets import mask


def masked(
    request: NewMessages, settings: Settings, viewing: Callable[[], AbstractContextManager[View]]
) -> tuple[NewMessages, int]:
    """The request as it is stored, and how many secrets it had. Only a secret costs a view."""
    if not settings.mask_secrets:
        return request, 0
    messages, changed, total = [*request.messages], [], 0
    for index, message in enumerate(messages):
        if message.role in ("user", "assistant"):
            text, count = mask(rules.text_of(message.content))
            if count:
                messages[index] = replace(message, content=text)
                changed.append(index)
                total += count
    if not changed:
        return request, 0
    with viewing() as view:
        owner = view.scope.owner_for(request)
        in_clear = {index: rules.digest_of(request.messages[index], owner) for index in changed}
        conversation = rules.conversation_of(owner, request.thread)
        stored = digests_among(view, conversation, set(in_clear.values()))
    for index, digest in in_clear.items():
        if digest in stored:
            messages[index] = rules.StoredInClear(**asdict(messages[index]), digest=digest)
    return replace(request, messages=messages), total
