"""schemathesis over the whole OpenAPI document: no 5xx, and replies as they are described.

`LEDGER_TEST_FUZZ_EXAMPLES=50` makes it a long run, which also walks every boundary of every field.
"""

import os
import subprocess
import sys
import time

import jwt
import pytest
from hypothesis import HealthCheck, given, seed, settings

from tests.support.api import HTTP, Api
from tests.support.site import Site

SECRET = "s" * 32
STREAM = "/v1/events/stream"
EXAMPLES = os.environ.get("LEDGER_TEST_FUZZ_EXAMPLES")
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


@pytest.fixture(scope="module")
def fuzzed(new_database):
    """With a JWT, since the run would find an API key in the list and revoke it."""
    trust = dict(jwt_secret=SECRET, jwt_issuer="test", jwt_audience="ledger")
    with new_database() as place, Site(*place, **trust) as site:
        tenant = site.tenant()
        claims = dict(iss="test", aud="ledger", tenant=tenant.name, role="admin")
        yield tenant, Api(site.url, jwt.encode(claims | {"exp": time.time() + 86400}, SECRET))


def test_no_generated_request_gets_a_server_error(fuzzed, tmp_path):
    tenant, api = fuzzed
    if not EXAMPLES and tenant.ledger.settings.database_url is None:
        pytest.skip("the short run is on PostgreSQL, which is stricter about what it is given")
    options = {
        "--header": f"Authorization: Bearer {api.key}",
        "--checks": CHECKS,
        "--phases": "coverage,fuzzing" if EXAMPLES else "fuzzing",
        "--max-examples": EXAMPLES or "4",
        "--seed": "1",
        "--exclude-path": STREAM,
        "--generation-database": "none",
        "--generation-with-security-parameters": "false",
        "--suppress-health-check": "all",
        "--max-redirects": "0",
        "--request-timeout": "90",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/schema/openapi.json"]
    done = subprocess.run(
        [*command, "--no-shrink", *(word for pair in options.items() for word in pair)],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "*", "no_proxy": "*"},
        capture_output=True,
        text=True,
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    paths = HTTP.get(f"{api.url}/schema/openapi.json").json()["paths"]
    assert f"Tested: {sum(map(len, paths.values())) - 1}\n" in done.stdout
    assert api.position > 10 and tenant.differences() == []
    tenant.cli("verify")


def test_no_generated_request_for_the_endless_stream_gets_a_server_error(fuzzed):
    import schemathesis

    _tenant, api = fuzzed
    document = HTTP.get(f"{api.url}/schema/openapi.json").json()
    operation = schemathesis.openapi.from_dict(document)[STREAM]["GET"]
    statuses = set()
    for mode in schemathesis.GenerationMode:

        @seed(1)
        @settings(max_examples=15, deadline=None, database=None, suppress_health_check=HealthCheck)
        @given(operation.as_strategy(generation_mode=mode))
        def ask(case):
            headers = {"Authorization": f"Bearer {api.key}"}
            with HTTP.stream("GET", api.url + STREAM, params=case.query, headers=headers) as reply:
                statuses.add(reply.status_code)

        ask()
    # A generated name of a subscription is not found.
    assert statuses - {404} == {200, 422}
