"""The address rule: a webhook may call only the public internet, and hosts that are allowed.

Otherwise a tenant's admin could make the server call services on the server's own network.
"""

import re
from collections.abc import Sequence
from ipaddress import (
    IPv4Address,
    IPv4Network,
    IPv6Address,
    IPv6Network,
    ip_address,
    ip_network,
)

from ledger.wire.errors import ValidationError

AllowedHost = str | IPv4Network | IPv6Network

_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# Resolvers read 2130706433 and 0x7f.1 as addresses.
_ENDS_IN_NUMBER = re.compile(r"(.*\.)?([0-9]+|0x[0-9a-f]*)")
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa")

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Some versions of `ipaddress` call these global. The second is Azure's service for its own hosts.
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))

_REMEDY = "and LEDGER_WEBHOOK_ALLOWED_HOSTS does not name it"


def allowed_hosts(setting: str | None) -> list[AllowedHost]:
    """Read names, addresses and networks, between commas. Raises `ValueError` at anything else."""
    allowed: list[AllowedHost] = []
    for entry in filter(None, map(_plain, (setting or "").split(","))):
        allowed.append(entry if _is_name(entry) else ip_network(entry.strip("[]"), strict=False))
    return allowed


def check_host(host: str, allowed: Sequence[AllowedHost]) -> None:
    """Refuse what can be seen from a URL's host alone, before any lookup."""
    host = _plain(host)
    if _is_name(host):
        is_private = "." not in host or host.endswith(_PRIVATE_ENDINGS)
        if is_private and host not in allowed:
            raise ValidationError(f"the host is private, {_REMEDY}", field="url")
        return
    try:
        ip_address(host)
    except ValueError:
        cause = "the host is neither a name nor an address in its usual form"
        raise ValidationError(cause, field="url") from None
    check_addresses(host, [host], allowed)


def check_addresses(host: str, addresses: Sequence[str], allowed: Sequence[AllowedHost]) -> None:
    """Refuse a host if any address that it has is neither public nor allowed."""
    if _plain(host) in allowed:
        return
    networks = [entry for entry in allowed if not isinstance(entry, str)]
    for text in addresses:
        address = _unwrapped(ip_address(text))
        if not (_is_public(address) or any(address in network for network in networks)):
            raise ValidationError(f"the host's address is not public, {_REMEDY}", field="url")


def _plain(host: str) -> str:
    return host.strip().lower().removesuffix(".")


def _is_name(host: str) -> bool:
    return bool(_NAME.fullmatch(host)) and not _ENDS_IN_NUMBER.fullmatch(host)


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that only carries an IPv4 one is judged as that one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        return address.is_global and address in _GLOBAL_UNICAST
    is_listed = any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not address.is_multicast and not is_listed
