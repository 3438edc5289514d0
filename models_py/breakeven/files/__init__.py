"""Readers and writers of users' files.

Every input is read as a table of text. Values are cast later, in SQL, so that no reader infers a
type silently.
"""

from breakeven.files.address import Address
from breakeven.files.reader import BatchReader, LandedTable, land, read_batches
from breakeven.files.text_table import ROW

__all__ = ["ROW", "Address", "BatchReader", "LandedTable", "land", "read_batches"]
