import socket

import pytest

from breakeven.errors import InputError
from breakeven.files import Address


def test_read_postgres_reports_connection_failure_in_one_line(
    land_and_read, closed_endpoint, monkeypatch
):
    def raise_resolution_error(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    with pytest.raises(InputError, match=r"^\S+#gifts: no connection .*refused.* the port.*\.$"):
        land_and_read(Address(f"postgresql://ann@{closed_endpoint}/crm"), "gifts")
    monkeypatch.setattr(socket, "getaddrinfo", raise_resolution_error)
    with pytest.raises(InputError, match=r"^.*not known.* Check the host.*\.$"):
        land_and_read(
            Address(f"postgresql://ann@{closed_endpoint.replace('127.0.0.1', 'localhost')}/crm")
        )
