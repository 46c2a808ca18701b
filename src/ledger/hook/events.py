"""What the hook does at each event. Claude Code and Codex send the same JSON, and read the same."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import UNSET, Struct, UnsetType

from ledger.client.deliveries import delivery_of, storable
from ledger.client.outbox import Outbox
from ledger.client.outbox_folder import default_home
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.knowledge.capture import project_of
from ledger.hook import contexts, journal
from ledger.hook.channel import HookChannel
from ledger.hook.journal import Entry, Journal
from ledger.hook.pauses import Pauses
from ledger.importers.session_turns import kept_text, message_ids, words_digest
from ledger.wire.errors import LedgerError, ValidationError
from ledger.wire.memories import TurnRole

if TYPE_CHECKING:
    from ledger.importers.transcripts import Transcript

_PAUSED = "Capture is paused, so nothing is being stored. To go on, run `ledger hook resume`."


class HookEvent(Struct, frozen=True):
    """The fields that are read of an event.

    Claude Code gives a `prompt_id`, and Codex a `turn_id`. Only a subagent has an `agent_id`.
    """

    hook_event_name: str
    session_id: str
    cwd: str | None = None
    transcript_path: str | None = None
    prompt: str | None = None
    last_assistant_message: str | UnsetType | None = UNSET
    prompt_id: str | None = None
    turn_id: str | None = None
    agent_id: str | None = None


class HookReply(NamedTuple):
    """`context` is for the model, and `notice` for the person."""

    context: str = ""
    notice: str = ""


def event_of(data: bytes) -> HookEvent:
    """A string that JavaScript has cut may end in half a character, which msgspec would refuse."""
    try:
        return msgspec.convert(json.loads(data.decode("utf-8-sig", "replace")), HookEvent)
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"expected a hook's event, in JSON: {error}", field="stdin") from None


def answer(event: HookEvent, channel: HookChannel) -> HookReply:
    if event.agent_id is not None:
        return HookReply()
    if event.hook_event_name == "SessionStart":
        return _start(event, channel)
    if event.hook_event_name == "UserPromptSubmit":
        return _store(event, channel, "user", event.prompt or "")
    if event.hook_event_name == "Stop":
        return _store(event, channel, "assistant", _answer_of(event))
    return HookReply()


def send(channel: HookChannel, before: str | None = None) -> None:
    """Send the turns that wait, or those before one file. Raises the error that stops it."""
    channel.run(Outbox(channel).flush(None, before))


def _start(event: HookEvent, channel: HookChannel) -> HookReply:
    journal.remove_old(default_home())
    seen = Journal(default_home(), event.session_id)
    if not seen.read() and (earlier := _transcript_of(event)):
        # It is resumed, and `bootstrap` may have stored it. Words said again need new ids.
        seen.append([Entry(turn.role, turn.digest, earlier.project) for turn in earlier.turns])
    try:
        send(channel)
        context = contexts.standing(channel.client, _project_of(event, seen.read()))
    except LedgerError as error:
        return _without_context(error)
    notices = [_PAUSED] if _is_paused() else []
    if refused := Outbox(channel).refused():
        notices.append(
            f"Turns that the ledger refused: {len(refused)}. They are kept for a week in "
            f"{refused[0].parent}. Check that the key is a writer's."
        )
    return HookReply(context, " ".join(notices))


def _store(event: HookEvent, channel: HookChannel, role: TurnRole, said: str) -> HookReply:
    text = kept_text(role, storable(said))
    if not text:
        return HookReply()
    seen = Journal(default_home(), event.session_id)
    earlier = seen.read()
    project, digest = _project_of(event, earlier), words_digest(event.session_id, role, text)
    entry = Entry(role, digest, project, event.prompt_id or event.turn_id, _is_paused())
    seen.append([entry])
    if entry.withheld:
        return HookReply(notice="" if earlier and earlier[-1].withheld else _PAUSED)
    *_, message_id = message_ids((turn.digest, turn.prompt_id) for turn in (*earlier, entry))
    now = datetime.now().astimezone().isoformat()
    message = {"role": role, "content": text, "id": message_id, "occurred_at": now}
    delivery = delivery_of(WHOLE_TENANT, [message], event.session_id, project=project)
    name = Outbox(channel).keep(delivery)
    try:
        if role == "user" and not any(turn.role == "user" for turn in earlier):
            send(channel, before=name)  # The prompt itself would be its own best match.
            return HookReply(contexts.relevant(channel.client, project, text))
        return HookReply()
    except LedgerError as error:
        return _without_context(error)
    finally:
        _send_in_background(channel)


def _answer_of(event: HookEvent) -> str:
    """Older versions of Claude Code leave the answer to be read from the transcript."""
    if event.last_assistant_message is not UNSET:
        return event.last_assistant_message or ""
    transcript = _transcript_of(event)
    last = transcript.turns[-1] if transcript and transcript.turns else None
    return last.text if last and last.role == "assistant" else ""


def _transcript_of(event: HookEvent) -> "Transcript | None":
    from ledger.importers import transcripts

    if event.transcript_path:
        with suppress(OSError):  # A new session has none yet.
            return transcripts.read(Path(event.transcript_path).expanduser(), event.session_id)
    return None


def _project_of(event: HookEvent, earlier: list[Entry]) -> str | None:
    """A session stays in the project where it began, though its `cwd` follows each `cd`."""
    began_in = earlier[0].project if earlier else None
    return os.environ.get("LEDGER_PROJECT") or began_in or project_of(storable(event.cwd or ""))


def _is_paused() -> bool:
    return Pauses(default_home()).any_at(time.time_ns() // 1000)


def _without_context(error: LedgerError) -> HookReply:
    return HookReply(notice=f"Memory could not be loaded, and turns wait on this machine: {error}")


def _send_in_background(channel: HookChannel) -> None:
    """Opening a ledger takes a second, and a server may hang. The prompt waits for neither."""
    subprocess.Popen(
        [sys.executable, "-P", "-m", "ledger", "hook", "send", "--tenant", channel.tenant],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
