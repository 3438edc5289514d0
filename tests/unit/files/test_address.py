import pytest

from breakeven.files import Address
from breakeven.ingestion.landing import resolve_location


@pytest.mark.parametrize(
    "url", ["postgresql://ann@db:5432/crm", "postgres://db:5432/crm?user=a@b", "postgres://db/crm"]
)
def test_address_accepts_port_or_at_sign_without_password(url):
    assert resolve_location(f"{url}#sales.a@b") == (Address(url), "sales.a@b")
