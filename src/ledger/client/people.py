"""`client.users` and `client.reminders`."""

from collections.abc import Sequence
from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.context import MOST_DIGESTS, Context, turn_digest
from ledger.wire.errors import ValidationError
from ledger.wire.people import Identity, Person
from ledger.wire.profiles import Profile
from ledger.wire.reminders import Reminder
from ledger.wire.signals import Signal, SignalType


class Users(Namespace[M]):
    """A user, and the people around them. With a user scope, `user_id` can be left out."""

    @call
    def identify(
        self, user_id: str | None = None, **more: Unpack[keywords.PeopleIdentify]
    ) -> Steps[Identity]:
        """Read a user's beliefs, reminders, conflicts, signals and people, from one snapshot."""
        fields = dict(more, user_id=user_id)
        return self._read(endpoints.PEOPLE_IDENTIFY, fields)

    @call
    def context(
        self,
        user_id: str | None = None,
        *,
        history: Sequence[str] = (),
        **more: Unpack[keywords.Context],
    ) -> Steps[Context]:
        """Write what is known of a user as XML or Markdown, within a budget of tokens.

        `history` has the texts of the turns that the prompt already has, which are left out.
        """
        if isinstance(history, str) or not all(isinstance(text, str) for text in history):
            raise ValidationError("expected a list of texts", field="history")
        fields = dict(more, user_id=user_id)
        if history:
            fields["without"] = "-".join(map(turn_digest, history[-MOST_DIGESTS:]))
        return self._read(endpoints.CONTEXT, fields)

    @call
    def register_person(
        self, name: str, *, relationship: str, **more: Unpack[keywords.PeopleRegister]
    ) -> Steps[Person]:
        """Record a person whom the user mentioned, and their relationship in both directions."""
        fields = dict(more, name=name, relationship=relationship)
        return self._write(endpoints.PEOPLE_REGISTER, fields)

    @call
    def record_rapport(
        self, *, type: SignalType, value: str, **more: Unpack[keywords.PeopleRecordRapport]
    ) -> Steps[Signal]:
        """Record a signal, optionally about a person by name."""
        fields = dict(more, type=type, value=value)
        return self._write(endpoints.PEOPLE_RECORD_RAPPORT, fields)

    @call
    def dismiss_reminder(
        self,
        user_id: str | None,
        reminder_content: str,
        **more: Unpack[keywords.RemindersDismissByContent],
    ) -> Steps[list[Reminder]]:
        """Dismiss the user's reminders that have this content."""
        fields = dict(more, user_id=user_id, content=reminder_content)
        return (yield from self._write(endpoints.REMINDERS_DISMISS_BY_CONTENT, fields)).items

    @call
    def set_profile(
        self, user_id: str | None = None, **more: Unpack[keywords.UsersSetProfile]
    ) -> Steps[Profile]:
        """Set how others can address a user. None clears a field. It needs an admin."""
        fields = dict(more, user_id=user_id)
        return self._write(endpoints.USERS_SET_PROFILE, fields)

    @call
    def profiles(self, **more: Unpack[keywords.UsersProfiles]) -> Steps[list[Profile]]:
        """List profiles."""
        return self._list(endpoints.USERS_PROFILES, more)


class Reminders(Namespace[M]):
    """Things to bring up with a user."""

    @call
    def create(self, content: str, **more: Unpack[keywords.RemindersCreate]) -> Steps[Reminder]:
        """Set a reminder. It shows in identify and in context until it is dismissed."""
        fields = dict(more, content=content)
        return self._write(endpoints.REMINDERS_CREATE, fields)

    @call
    def get(self, reminder_id: str, **more: Unpack[keywords.RemindersGet]) -> Steps[Reminder]:
        """Read a reminder, dismissed or not."""
        return self._read(endpoints.REMINDERS_GET, more, reminder_id)

    @call
    def dismiss(
        self, reminder_id: str, **more: Unpack[keywords.RemindersDismiss]
    ) -> Steps[Reminder]:
        """Dismiss a reminder by its id."""
        return self._write(endpoints.REMINDERS_DISMISS, more, reminder_id)

    @call
    def list(self, **more: Unpack[keywords.RemindersQuery]) -> Steps[list[Reminder]]:
        """List the open reminders or, with `dismissed`, the others."""
        return self._list(endpoints.REMINDERS_QUERY, more)


NAMESPACES = {"users": Users, "reminders": Reminders}
