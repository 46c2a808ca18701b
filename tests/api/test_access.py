"""JWT, and the rate limit."""

import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ledger.wire.errors import ValidationError
from tests.support.api import Api
from tests.support.site import Site

SECRET = "s" * 64
TRUSTED = {"jwt_issuer": "backend", "jwt_audience": "ledger"}


@pytest.fixture(scope="module")
def site(new_database):
    with new_database() as place, Site(*place, jwt_secret=SECRET, **TRUSTED) as site:
        yield site


def bearing(site, key=SECRET, algorithm="HS256", **changes):
    claims = dict(iss="backend", aud="ledger", exp=time.time() + 600, tenant="acme", role="writer")
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    return Api(site.url, jwt.encode(claims, key, algorithm))


def test_claims_give_the_tenant_the_role_and_the_scope(site):
    belief = bearing(site, user_id="ines", agent_id="scout").believe("s", "p", "v")
    assert (belief["user_id"], belief["agent_id"]) == ("ines", "scout")
    reader = bearing(site, role="reader")
    assert reader.values("s") == ["v"] and reader.get("/v1/status")["tenant"] == "acme"
    reader.believe("s", "p", "w", 403)
    assert bearing(site, user_id="odo").values("s") == bearing(site, tenant="b").values("s") == []


@pytest.mark.parametrize(
    "change",
    [
        {"key": "t" * 64},
        {"algorithm": "HS512"},
        {"algorithm": "none", "key": None},
        {"iss": "other"},
        {"iss": None},
        {"aud": "other"},
        {"aud": None},
        {"exp": 1},
        {"exp": None},
        {"exp": float("nan")},
        {"nbf": 4e9},
        {"role": "root"},
        {"role": "admin", "user_id": "ines"},
        {"tenant": None},
        {"tenant": "a b"},
        {"user_id": ""},
        {"user_id": "a\0"},
    ],
    ids=ascii,
)
def test_a_token_that_fails_any_check_is_refused(site, change):
    bearing(site, **change).get("/v1/status", 401)


def test_a_token_expires_while_it_is_cached(site):
    client = bearing(site)
    client.get("/v1/status", 200)
    site.clock.advance(minutes=11)
    client.get("/v1/status", 401)
    site.clock.micros = None


def test_erasing_a_user_ends_the_tokens_issued_until_then(site):
    def statuses(*tokens):
        note = {"content": "hello"}
        return [
            (
                token.send("GET", "/v1/memories").status_code,
                token.send("POST", "/v1/memories", note).status_code,
            )
            for token in tokens
        ]

    def token(**claims):
        return bearing(site, tenant="erasing", **claims)

    now = time.time()
    ines, undated = token(user_id="ines", iat=now), token(user_id="ines")
    assert statuses(ines, undated) == [(200, 201)] * 2
    token(role="admin").post("/v1/erasures", {"user_id": "ines"})
    assert statuses(ines, undated, token(user_id="ines", iat=now - 1)) == [(401, 401)] * 3
    assert (
        statuses(token(user_id="odo"), token(user_id="ines", iat=time.time())) == [(200, 201)] * 2
    )


def test_a_retry_with_a_renewed_token_writes_once(site):
    body, once = {"user_id": "u", "type": "concern", "content": "c"}, {"Idempotency-Key": "k"}
    tokens = [bearing(site, sub=sub, jti=jti) for sub, jti in ("a1", "a2", "b3")]
    first, renewed, other = (one.post("/v1/signals", body, headers=once)["id"] for one in tokens)
    assert first == renewed != other


def test_a_public_key_checks_tokens_and_cannot_be_used_as_a_secret(tmp_path):
    private = Ed25519PrivateKey.generate()
    public = private.public_key()
    pem = tmp_path / "issuer.pem"
    pem.write_bytes(public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
    with Site(tmp_path, None, jwt_public_key_file=pem, jwt_algorithm="EdDSA", **TRUSTED) as site:
        bearing(site, private, "EdDSA").get("/v1/status", 200)
        bearing(site, Ed25519PrivateKey.generate(), "EdDSA").get("/v1/status", 401)
        bearing(site, public.public_bytes_raw(), "HS256").get("/v1/status", 401)
    for algorithm in ("HS256", "none", None):
        with pytest.raises(ValidationError, match="LEDGER_JWT_ALGORITHM"):
            Ledger(
                Settings(
                    home=tmp_path, jwt_public_key_file=pem, jwt_algorithm=algorithm, **TRUSTED
                ),
                CAPABILITIES,
            )


def test_jwt_needs_an_issuer_and_an_audience(tmp_path):
    with pytest.raises(ValidationError, match="LEDGER_JWT_AUDIENCE"):
        Ledger(Settings(home=tmp_path, jwt_secret=SECRET, jwt_issuer="backend"), CAPABILITIES)


def test_the_rate_limit_holds_each_credential_apart_and_says_when_to_return(new_database):
    limit = {"rate_limit_per_second": 0.5, "rate_limit_burst": 3}
    with new_database() as place, Site(*place, **limit) as site:
        site.clock.set("2031-01-01")
        admin = site.tenant()
        eager = admin.with_key()
        for value in range(3):
            eager.believe("s", "p", value)
        refused = eager.send("POST", "/v1/assertions", dict(subject="s", predicate="p", value=3))
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
        assert admin.values("s") == [0, 1, 2]
        site.clock.advance(seconds=2)
        eager.get("/v1/status", 200)
        eager.get("/v1/status", 429)
