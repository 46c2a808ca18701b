"""The address rule and the messages, as pure functions. Nothing is looked up or connected to."""

import json
import time

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from ledger.domain.core.values import millionths
from ledger.domain.webhooks import messages
from ledger.domain.webhooks.addresses import allowed_hosts, check_addresses, check_host
from ledger.domain.webhooks.notices import Felt, turned_to_cooling
from ledger.wire.errors import ValidationError
from ledger.wire.log import EventLine
from ledger.wire.time import HOUR, Time

PUBLIC = ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
NOT_PUBLIC = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
    100.64.0.1 100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ff0e::1 ::10.0.0.1 2001::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::
""".split()  # noqa: SIM905 - a line for each family


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_in_a_url_and_behind_a_name(address):
    with pytest.raises(ValidationError, match="LEDGER_WEBHOOK_ALLOWED_HOSTS"):
        check_host(address, [])
    with pytest.raises(ValidationError, match="LEDGER_WEBHOOK_ALLOWED_HOSTS"):
        check_addresses("hooks.example.org", [*PUBLIC, address], [])


@pytest.mark.parametrize("host", [*PUBLIC, "hooks.example.org", "Example.ORG.", "1.example.org"])
def test_a_public_host_passes(host):
    check_host(host, [])
    check_addresses(host, PUBLIC, [])


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST.", "a.localhost", "db", "nas.local", "db.corp.internal"]
)
def test_a_private_name_is_refused_unless_it_is_named(host):
    with pytest.raises(ValidationError, match="private"):
        check_host(host, allowed_hosts("other"))
    check_host(host, allowed_hosts(f"other, {host.upper()}"))


@pytest.mark.parametrize("host", ["2130706433", "0x7f000001", "127.1", "0177.0.0.1", "a..b", "a%b"])
def test_an_address_in_another_spelling_is_refused(host):
    with pytest.raises(ValidationError, match="usual form"):
        check_host(host, allowed_hosts("0.0.0.0/0"))


def test_the_setting_allows_what_it_names_and_no_more():
    allowed = allowed_hosts("crm.example.org, 10.2.0.0/16,127.0.0.1, [::1],")
    check_addresses("crm.example.org", ["192.168.0.9"], allowed)
    check_addresses("other.example.org", ["10.2.3.4", "127.0.0.1", "::1"], allowed)
    for host, address in [
        ("sub.crm.example.org", "192.168.0.9"),
        ("other.example.org", "10.3.0.1"),
        ("127.0.0.2", "127.0.0.2"),
    ]:
        with pytest.raises(ValidationError):
            check_addresses(host, [address], allowed)


@pytest.mark.parametrize("entry", ["*", "http://crm", "crm:8080", "10.0.0.0/33", "127.1"])
def test_the_setting_refuses_what_is_no_host(entry):
    with pytest.raises(ValueError, match="network"):
        allowed_hosts(entry)


def event(kind="belief.asserted", body_hash="aa", **body):
    text = json.dumps({"id": "bel_7_aa", **body})
    return EventLine(7, 7, kind, 1, Time.of("2026-01-02"), body_hash, "00", text)


def told(line):
    return messages.messages_of("whk_1", line.type, line)


def test_the_standards_own_library_accepts_a_message_and_no_altered_one():
    secret, [message] = bytes(range(32)), told(event(value="Ghent"))
    headers = messages.headers_of(message, secret, int(time.time()))
    receiver = Webhook(messages.shown_secret(secret))
    assert receiver.verify(message.body, headers) == {
        "type": "belief.asserted",
        "timestamp": "2026-01-02T00:00:00.000000Z",
        "data": {"id": "bel_7_aa", "position": 7, "record": 7},
    }
    with pytest.raises(WebhookVerificationError):
        receiver.verify(message.body.replace(b"7", b"8"), headers)


def test_another_event_at_the_same_position_gets_another_id():
    ids = [told(event(body_hash=hashed))[0].id for hashed in ("aa", "aa", "bb")]
    assert ids[0] == ids[1] != ids[2]


def test_a_large_erasure_comes_whole_in_small_messages():
    ranges = [[10**12 + 2 * n] * 2 for n in range(1200)]
    parts = told(event("log.erased", positions=ranges, reference="the case of Ines"))
    assert [r for part in parts for r in json.loads(part.body)["data"]["positions"]] == ranges
    assert len({part.id for part in parts}) == 3
    assert all(len(part.body) < 20_000 and b"Ines" not in part.body for part in parts)


@pytest.mark.parametrize(
    ("earlier", "newest", "turned"),
    [
        ([], -0.9, False),
        ([(1, 0.8)], -0.8, True),
        ([(2, 0.8), (1, -0.8)], -0.8, False),  # It was cooling already.
        ([(1, -0.8)], 0.8, False),
        ([(100, 0.8)], -0.8, False),  # The good one has left the window.
        ([(80, -1), (40, 0.3), (20, -0.1)], -0.1, True),  # It turned as the oldest left.
        ([(80, 1), (40, -0.1), (20, -0.1)], -0.9, True),  # It had stopped as the oldest left.
    ],
)
def test_cooling_is_noticed_when_it_begins(earlier, newest, turned):
    felt = [Felt(-hours * HOUR, millionths(intensity)) for hours, intensity in earlier]
    assert turned_to_cooling(felt, Felt(0, millionths(newest)), 0) == turned


def test_pauses_double_up_to_five_minutes_and_a_receiver_may_ask_for_an_hour():
    pauses = [messages.pause_seconds(failures, None, 0) for failures in (1, 2, 3, 9, 10, 10**6)]
    assert pauses == [1, 2, 4, 256, 300, 300]
    assert messages.pause_seconds(10, None, 1) == 240
    assert [messages.pause_seconds(3, asked, 0) for asked in (0, 90, 1e9)] == [4, 90, 3600]
