"""The one list of capabilities leaves nothing out, and is all that a ledger is built from."""

import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pkgutil import walk_packages
from typing import get_args

import pytest

from ledger import projections
from ledger.domain.core.scope import Owner
from ledger.domain.people.reminders import ReminderSet
from ledger.projections.people.reminders import REMINDERS
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Capability, Job, Ledger, catalog_of, use_cases_of
from ledger.service.engine.use_cases import writes
from ledger.service.operations.jobs import jobs_of
from ledger.service.people import reminders
from ledger.settings import Settings
from ledger.store.models.projection import Projection
from ledger.store.models.records import RecordTable
from ledger.wire import endpoints
from ledger.wire.retention import RetainedKind


def test_every_read_model_and_record_table_is_in_a_capability():
    modules = walk_packages(projections.__path__, "ledger.projections.")
    values = [value for module in modules for value in vars(import_module(module.name)).values()]
    catalog = catalog_of(CAPABILITIES)
    assert {value for value in values if isinstance(value, RecordTable)} == {*catalog.tables}
    assert {value for value in values if isinstance(value, Projection)} == {
        *catalog.projections.values()
    }


def test_every_kind_that_retention_takes_has_a_table():
    kinds = {kind for capability in CAPABILITIES for kind in capability.retained}
    assert kinds == set(get_args(RetainedKind))


def test_two_read_models_cannot_share_a_name():
    twin = Capability("acorns", projections=[Projection("beliefs", version=1)])
    with pytest.raises(ValueError, match="same name"):
        catalog_of([*CAPABILITIES, twin])


def test_an_endpoint_needs_exactly_one_use_case():
    assert use_cases_of(CAPABILITIES)[endpoints.REMINDERS_GET] is reminders.get
    doubled = [*CAPABILITIES, Capability("acorns", use_cases=[reminders.get])]
    lacking = [replace(capability, use_cases=[]) for capability in CAPABILITIES]
    for capabilities in (doubled, lacking):
        with pytest.raises(TypeError, match="needs one use case"):
            use_cases_of(capabilities)


def test_a_capability_added_to_the_list_is_opened_and_scheduled(tmp_path):
    opened, job = [], Job("acorns", 1, lambda _ledger: iter(()))
    acorns = Capability("acorns", jobs=lambda _settings: [job], on_open=opened.append)
    with Ledger(Settings(home=tmp_path), [*CAPABILITIES, acorns]) as ledger:
        assert opened == [ledger] and job in jobs_of(ledger)


def test_an_id_that_was_minted_for_another_position_is_not_appended(api):
    @writes("miscounted")
    def miscounted(write):
        wrong = write.mint(REMINDERS)(after=1)
        write.emit([ReminderSet(id=wrong, owner=Owner("ines"), content="x", due_at=write.now)])

    with pytest.raises(LookupError, match="minted for another position"):
        api.ledger.run(api.caller, miscounted)
    assert api.get("/v1/status")["position"] == 0


def test_an_embedded_ledger_loads_no_web_framework():
    code = "import sys, ledger; ledger.open(':memory:').add('Hi', user_id='a'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ledger.service.capabilities" in loaded and "litestar" not in loaded
