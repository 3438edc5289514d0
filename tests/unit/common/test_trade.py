import pytest

from breakeven.common.trade import classify_trade


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["CustomerID", "InvoiceDate", "Gift Card"], "shop"),
        (["Kundennummer", "Bestelldatum", "Betrag"], "shop"),
        (["N° client", "Date de commande", "Montant"], "shop"),
        (["Cliente", "Fecha del pedido", "Importe"], "shop"),
        (["Klantnummer", "Datum", "Bedrag"], "shop"),
        (["Donor ID", "Gift Date", "Standing Order"], "charity"),
        (["Spendernummer", "Datum", "Betrag"], "charity"),
        (["Donateur", "Date du don", "Montant"], "charity"),
        (["id", "date", "amount"], None),
    ],
)
def test_trade_follows_the_majority_of_headers(headers, expected):
    assert classify_trade(headers) == expected
