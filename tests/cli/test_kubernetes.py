"""Kubernetes gives every pod variables for each Service, and one named `ledger` has our prefix."""

import click
import pytest

from ledger.cli.serve import serve
from ledger.settings import read_settings


def variables_of_service(name, protocol="tcp"):
    address, port = f"{protocol}://10.96.0.7:80", f"{name}_PORT_80_{protocol.upper()}"
    return {
        f"{name}_SERVICE_HOST": "10.96.0.7",
        f"{name}_SERVICE_PORT": "80",
        f"{name}_SERVICE_PORT_HTTP": "80",
        f"{name}_PORT": address,
        port: address,
        f"{port}_PROTO": protocol,
        f"{port}_PORT": "80",
        f"{port}_ADDR": "10.96.0.7",
    }


def options(*arguments):
    return serve.make_context("serve", list(arguments)).params


@pytest.mark.parametrize("name", ["LEDGER", "LEDGER_DATABASE", "LEDGER_EMBEDDER"])
@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_a_services_variables_change_no_setting(monkeypatch, name, protocol):
    before = options(), read_settings()
    for variable, value in variables_of_service(name, protocol).items():
        monkeypatch.setenv(variable, value)
    assert (options(), read_settings()) == before


def test_a_port_that_a_person_gave_is_used_or_refused(monkeypatch):
    monkeypatch.setenv("LEDGER_PORT", "9000")
    assert options()["port"] == 9000
    with pytest.raises(click.BadParameter):
        options("--port", "tcp://10.96.0.7:80")
    monkeypatch.setenv("LEDGER_PORT", "http://localhost:9000")
    with pytest.raises(click.BadParameter) as refused:
        options()
    assert "LEDGER_PORT" in refused.value.format_message()
