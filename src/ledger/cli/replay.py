"""The `ledger replay` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import click

from ledger.cli.common import (
    TimeType,
    json_option,
    print_json,
    print_table,
    printable,
    settings,
    tenant_option,
    usage,
)
from ledger.cli.opening import opened
from ledger.cli.verify import ExportFile

if TYPE_CHECKING:
    from ledger.service.audit.replay import Difference, Moment, ReplayedState
    from ledger.wire.hindsight import DecisionReplay, Evidence, SeenRecord, TurnReplay
    from ledger.wire.time import Time


class MomentType(click.ParamType["int | Time"]):
    name = "position|time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> "int | Time":
        return int(value) if value.isdecimal() else TimeType().convert(value, param, ctx)


@click.command()
@click.option("--to", type=MomentType(), help="Stop at this position or time.  [default: now]")
@click.option("--from", "since", type=MomentType(), help="Show what changed since this.")
@click.option("--decision", metavar="ID", help="Show a decision's evidence, then and now.")
@click.option("--turn", metavar="ID", help="Show what a reply was given, then and now.")
@click.option("--subject", help="Show only what is about this subject.")
@click.option("--valid-at", type=TimeType(), help="Show the beliefs about this time in the world.")
@click.option("--file", type=ExportFile(), help="Replay this export, with no database.")
@tenant_option
@json_option
def replay(
    to: "Moment",
    since: "Moment",
    decision: str | None,
    turn: str | None,
    subject: str | None,
    valid_at: "Time | None",
    file: IO[bytes] | None,
    tenant: str,
    as_json: bool,
) -> None:
    """Fold the log from its start, apart from the live read models, and show the state."""
    from ledger.domain.core.inputs import check_name
    from ledger.service.audit import hindsight, replay
    from ledger.wire.common import Scoped
    from ledger.wire.hindsight import DecisionReplayQuery

    if decision is not None and (since is not None or valid_at is not None):
        raise click.UsageError("--decision takes neither --from nor --valid-at.")
    if turn is not None and any(
        given is not None for given in (decision, since, subject, valid_at)
    ):
        raise click.UsageError("--turn takes none of --decision, --from, --subject and --valid-at.")
    with _folded(tenant, file, to) as view, usage():
        subject = None if subject is None else check_name(subject, view.settings.limits)
        if decision is not None:
            query = DecisionReplayQuery(subject=subject)
            found = hindsight.replay_decision.function(
                view, check_name(decision, view.settings.limits), query
            )
            (print_json if as_json else _print_decision)(found)
        elif turn is not None:
            memory_id = check_name(turn, view.settings.limits)
            replayed = hindsight.replay_turn.function(view, memory_id, Scoped())
            (print_json if as_json else _print_turn)(replayed)
        elif since is not None:
            difference = replay.difference(view, since, subject, valid_at)
            (print_json if as_json else _print_difference)(difference)
        else:
            state = replay.state_of(view, subject, valid_at)
            (_print_state_as_json if as_json else _print_state)(state)


@contextmanager
def _folded(tenant: str, file: IO[bytes] | None, to: "Moment") -> Iterator[Any]:
    from ledger.service.audit import replay
    from ledger.service.capabilities import CAPABILITIES
    from ledger.service.engine.ledger import catalog_of

    if file is not None:
        with usage(), replay.of_export(settings(), catalog_of(CAPABILITIES), file, to) as view:
            yield view
        return
    with opened(tenant) as (ledger, caller), usage(), replay.of_log(ledger, caller, to) as view:
        yield view


def _print_state_as_json(state: "ReplayedState") -> None:
    head = {"tenant": state.tenant, "position": state.position, "time": state.time}
    print_json({**head, **state.records, "calibration": state.calibration})


def _print_state(state: "ReplayedState") -> None:
    click.echo(f"Tenant {state.tenant} at position {state.position}, {state.time.text}\n")
    for kind, records in state.records.items():
        _print_records(kind.replace("_", " ").capitalize(), records)
    if not any(state.records.values()):
        click.echo("Nothing holds.")
    if (scores := state.calibration).count:
        click.echo(f"Over {scores.count} decisions: Brier {scores.brier:.4f}, ECE {scores.ece:.4f}")


def _print_records(title: str, records: list[Any]) -> None:
    from ledger.cli.records import columns_of

    if records:
        columns = columns_of(records)
        print_table(title, columns, ([getattr(one, name) for name in columns] for one in records))


def _print_difference(difference: "Difference") -> None:
    from ledger.cli.records import changes, summary

    start, end = difference.start, difference.end
    click.echo(
        f"Tenant {difference.tenant} from position {start.position}, {start.time.text}, "
        f"to position {end.position}, {end.time.text}\n"
    )
    rows = [
        [
            one.change,
            one.kind,
            one.id,
            summary(one.before or one.after),
            one.before and (changes(one.before, one.after, one.fields) or "time has passed"),
        ]
        for one in difference.changes
    ]
    if rows:
        print_table(None, ["change", "kind", "id", "record", "how"], rows)
    else:
        click.echo("Nothing changed.")


def _print_decision(replay: "DecisionReplay") -> None:
    from ledger.cli.records import summary

    decision, outcome = replay.decision, replay.outcome
    inferred = ", inferred from the decision's time" if decision.seen_position_inferred else ""
    verdict = "none yet"
    if outcome is not None:
        actual = "" if outcome.actual is None else f"; it was {_as_json(outcome.actual)}"
        verdict = f"{'right' if outcome.correct else 'wrong'}{actual} ({outcome.id})"
    click.echo(printable(f"Decision {decision.id}: {summary(decision)}"))
    click.echo(printable(f"Policy: {decision.policy}"))
    click.echo(printable(f"Outcome: {verdict}"))
    click.echo(f"The agent saw the ledger at position {replay.position}{inferred}.\n")
    if replay.evidence:
        print_table("Evidence", ["id", "kind", "then", "now"], map(_evidence_row, replay.evidence))
    else:
        click.echo("It cites no evidence.\n")
    _print_records("Believed about the subject then", replay.beliefs)
    if (had := replay.instructions) is not None:
        click.echo(f"Instructions of {had.agent_id} then (version {had.version})")
        for line in had.instructions.splitlines():
            click.echo(printable(f"  {line}".rstrip()))


def _print_turn(replay: "TurnReplay") -> None:
    turn = replay.turn
    click.echo(
        printable(f"Turn {turn.id}, by {turn.speaker or 'nobody'}: {_as_json(turn.content)}")
    )
    for asked in replay.answers:
        click.echo(printable(f"It answers {asked.id}: {_as_json(asked.content)}"))
    click.echo(printable(f"Model: {turn.model or 'not recorded'}"))
    if replay.position is not None:
        inferred = ", inferred from when it was stored" if replay.position_inferred else ""
        click.echo(f"The model saw the ledger at position {replay.position}{inferred}.\n")
    if replay.evidence:
        print_table("Evidence", ["id", "kind", "then", "now"], map(_seen_row, replay.evidence))
    else:
        click.echo("It cites no evidence.")


def _seen_row(seen: "SeenRecord") -> list[object]:
    return [seen.id or f"position {seen.position}", *_evidence_row(seen)[1:]]


def _evidence_row(one: "Evidence | SeenRecord") -> list[object]:
    from ledger.cli.records import changes, summary

    if one.now is None:
        return [one.id, None, "erased, or left out of this export", None]
    if one.then is None:
        return [one.id, one.kind, "not recorded yet", summary(one.now)]
    now = changes(one.then, one.now, one.changed) or "unchanged"
    return [one.id, one.kind, summary(one.then), now]


def _as_json(value: object) -> str:
    from ledger.wire.codec import encode

    return encode(value).decode()
