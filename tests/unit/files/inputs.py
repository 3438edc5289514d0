"""Sample inputs for the readers' tests, and functions that write them in each format."""

import re
import socket
import sqlite3
import zipfile
from contextlib import closing, contextmanager

import xlsxwriter

SMALL_CSV = b"id,gift\n1,5\n2,6\n"
SMALL_CSV_ROWS = [(2, "1", "5"), (3, "2", "6")]

HEADER = "id,name,gift\n"
BODY = "1,Ann,5\n2,Bo,6\n3,Cy,7.5\n"
BODY_VALUES = [("1", "Ann", "5"), ("2", "Bo", "6"), ("3", "Cy", "7.5")]


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_sheets(path, **rows_by_sheet):
    """Write a workbook whose sheets have `rows_by_sheet` from cell B1, and return its `path`."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as workbook:
        for name, rows in rows_by_sheet.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return path


def add_namespace_prefix(xml):
    """Return a sheet's `xml` with the prefix `x:` on each tag. Other parts are unchanged."""
    if "<sheetData" not in xml:
        return xml
    return re.sub(r"(</?)(?=\w)", r"\1x:", xml).replace("xmlns=", "xmlns:x=")


@contextmanager
def open_sqlite_database(directory):
    """Yield the path of a new database in `directory`, and a connection that stays open."""
    path = directory / "crm 100%?.csv"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("create table gifts (id, gift); insert into gifts values (1, 5)")
        yield path, connection


@contextmanager
def reserve_closed_endpoint():
    """Yield the `host:port` of a loopback socket that is bound but not listening."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound_socket.getsockname()[1]}"
