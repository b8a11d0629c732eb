"""Which IP addresses belong to the public internet."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, ip_address, ip_network

Resolver = Callable[[str, int], Sequence[str]]

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global.
NOT_PUBLIC = (
    ip_network("168.63.129.16/32"),  # Azure's service for its own machines
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, with Teredo tunnels
    ip_network("2002::/16"),  # 6to4 tunnels
    ip_network("3fff::/20"),  # documentation
)


def resolve(host: str, port: int) -> list[str]:
    """The system's answer, in its order of preference."""
    answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def is_public(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if address in NAT64:
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in GLOBAL_UNICAST:
        return False
    reserved = address.is_multicast or any(address in network for network in NOT_PUBLIC)
    return address.is_global and not reserved
