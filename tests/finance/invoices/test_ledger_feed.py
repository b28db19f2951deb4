from dataclasses import replace

import pytest

from tests.support.invoices import DIGITAL, OLD, digital_form, read_now, write_pdf
from tests.support.rows import add_rows, memory_warehouse, scratch_warehouse
from xfin_pipeline.finance.invoices.documents import correct_reading
from xfin_pipeline.finance.invoices.intake import add_document, withdraw_document
from xfin_pipeline.finance.invoices.ledger_feed import apply_readings, retract_readings
from xfin_pipeline.settings import Home
from xfin_pipeline.stores.warehouse.query import fetch_rows

IMPORTED = {
    "row_id": "imported",
    "source_row": 2,
    "invoice_no": DIGITAL.invoice_number,
    "issue_date": "2026-03-01",
    "buyer": "示例科技",
    "amount": "1060.00",
    "status": "void",
}


@pytest.fixture
def db():
    with scratch_warehouse() as connection:
        yield connection


def ledger(db):
    return fetch_rows(db, "SELECT * FROM ledger.invoices ORDER BY row_id")


def fed(home, db):
    read_now(home)
    apply_readings(home, db)
    return ledger(db)


def test_two_files_of_one_invoice_are_one_row_from_the_better(home, admin, db, hand_in, tmp_path):
    add_document(home, admin, write_pdf(tmp_path / "a.pdf", digital_form(DIGITAL)))
    hand_in()
    [row] = fed(home, db)
    assert (row["source_file"], row["amount"], row["net_amount"]) == ("invoice.xml", 1060, 1000)
    assert (row["direction"], row["status"]) == ("in", None)
    assert len(fetch_rows(db, "FROM ledger.invoice_readings")) == 2
    assert fed(home, db) == [row]


def test_doubtful_and_mock_readings_stay_out(home, db, hand_in, monkeypatch):
    hand_in(DIGITAL.but(total="1.00"))
    read_now(home)
    hand_in(OLD)
    monkeypatch.setenv("XFIN_OCR_PROVIDER", "mock")
    assert fed(Home.at(home.root), db) == []
    assert db.sql("SELECT trusted FROM ledger.invoice_readings").fetchall() == [(False,)] * 2


@pytest.mark.parametrize("extra", [None, {"备注": "x"}])
def test_an_imported_invoice_is_only_filled_and_can_be_restored(home, db, hand_in, extra):
    add_rows(db, "invoices", IMPORTED | {"extra": extra})
    [before] = ledger(db)
    hand_in()
    [after] = fed(home, db)
    assert (after["seller"], after["tax_amount"]) == (DIGITAL.seller, DIGITAL.tax)
    kept = [name for name, value in before.items() if value is not None and name != "extra"]
    assert [after[name] for name in kept] == [before[name] for name in kept]
    retract_readings(db)
    assert ledger(db) == [before]


def test_the_order_of_import_and_reading_does_not_matter(home, db, hand_in):
    hand_in()
    only_read = fed(home, db)
    add_rows(db, "invoices", IMPORTED)
    with memory_warehouse() as rebuilt:
        add_rows(rebuilt, "invoices", IMPORTED)
        assert fed(home, db) == fed(home, rebuilt)
    db.execute("DELETE FROM stored.invoices WHERE row_id = 'imported'")
    assert fed(home, db) == only_read


def test_a_corrected_number_takes_back_what_was_filled(home, admin, db, hand_in):
    add_rows(db, "invoices", IMPORTED)
    [before] = ledger(db)
    added = hand_in()
    fed(home, db)
    correct_reading(home, admin, added.document_id, {"invoice_number": "26110000000000000902"})
    imported, read = fed(home, db)
    assert (imported, read["invoice_no"]) == (before, "26110000000000000902")
    withdraw_document(home, admin, added.document_id, "not ours")
    assert fed(home, db) == [before]


@pytest.mark.parametrize(
    ("imported", "rows"),
    [
        ({"invoice_code": "11002000311", "amount": "5.00"}, 1),  # a spreadsheet ate the zero
        ({"invoice_code": "044002000311"}, 2),
        ({}, 1),
        ({"amount": "5.00"}, 2),
    ],
)
def test_a_short_number_needs_a_second_field_to_match(home, db, hand_in, imported, rows):
    add_rows(db, "invoices", IMPORTED | {"invoice_no": "4512345"} | imported)
    hand_in(OLD)
    assert len(fed(home, db)) == rows


def test_lines_of_an_imported_invoice_do_not_each_get_its_tax(home, db, hand_in):
    add_rows(db, "invoices", *(IMPORTED | {"row_id": n, "amount": "530.00"} for n in "ab"))
    hand_in()
    assert [(r["seller"], r["tax_amount"]) for r in fed(home, db)] == [(DIGITAL.seller, None)] * 2


def test_our_name_is_known_whichever_brackets_it_has(home, db, hand_in, monkeypatch):
    monkeypatch.setenv("XFIN_COMPANY_NAMES", '["青禾(上海)科技有限公司 "]')
    hand_in(replace(DIGITAL, seller="青禾（上海）科技有限公司"))
    assert fed(Home.at(home.root), db)[0]["direction"] == "out"


def test_an_invoice_that_we_issued_goes_out(home, db, hand_in, monkeypatch):
    monkeypatch.setenv("XFIN_COMPANY_TAX_IDS", f'["{DIGITAL.seller_tax_id}"]')
    hand_in()
    assert fed(Home.at(home.root), db)[0]["direction"] == "out"
