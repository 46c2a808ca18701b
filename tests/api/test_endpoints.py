"""The table of endpoints and the use cases that serve it cannot drift apart."""

import subprocess
import sys
from dataclasses import replace

import pytest

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.use_cases import serves
from ledger.service.people import reminders
from ledger.wire import endpoints
from ledger.wire.common import Input, Page, Scoped
from ledger.wire.reminders import Reminder

GET = endpoints.REMINDERS_GET


@pytest.mark.parametrize(
    "change",
    [{"takes": Scoped}, {"takes": Input}, {"gives": Page[Reminder]}, {"path": "/v1/reminders"}],
)
def test_a_use_case_with_other_types_than_its_endpoint_is_refused(change):
    with pytest.raises(TypeError, match=r"GET /v1/reminders.* but get takes"):
        serves(replace(GET, **change))(reminders.get)


def test_no_two_endpoints_have_one_address_and_none_is_outside_the_table():
    table = endpoints.ALL.values()
    assert len({str(one) for one in table}) == len(table)
    use_cases = [use_case for capability in CAPABILITIES for use_case in capability.use_cases]
    served = {endpoint for use_case in use_cases for endpoint in use_case.endpoints}
    assert served == {*table} - {*endpoints.PROBES}


def test_a_server_loads_no_library_before_a_setting_asks_for_it():
    """Each costs memory, and Prometheus's must not load before the workers' folder is set."""
    code = "import sys, ledger.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"prometheus_client", "jwt", "httpx", "onnxruntime"} & {*loaded} == set()


def test_the_table_loads_nothing_but_the_wire():
    code = "import sys, ledger.wire.endpoints; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in loaded if name.startswith("ledger.")} == {"wire"}
