"""Conversations from a chat assistant's export. Each is added as a resend would be."""

from contextlib import nullcontext

from ledger.service.conversations import messages
from ledger.service.conversations.masking import masked
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.service.importing.imports import Counted, ImportItem
from ledger.wire.conversations import NewMessages


def conversation_item(line: int, request: NewMessages) -> ImportItem:
    return ImportItem(line, "turns", b"conversation", _add, request)


@writes("imported_conversations.add")
def _add(write: Write, request: NewMessages) -> Counted:
    # With no import key, it runs every time, and the thread knows which turns it has.
    write.import_key = None
    request, _count = masked(request, write.settings, lambda: nullcontext(write.view()))
    skipped = messages.store_turns(write, request, is_import=True).skipped
    return Counted(len(request.messages) - skipped, skipped)
