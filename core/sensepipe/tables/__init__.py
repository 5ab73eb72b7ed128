"""Reads tables of measurements from CSV files, in seconds, metres and radians."""

from sensepipe.tables.cells import CsvCells, read_cells
from sensepipe.tables.headings import Column
from sensepipe.tables.motion import TIME, checked_times, point_columns
from sensepipe.tables.reader import CsvTable, read_table
from sensepipe.tables.text import read_lines

__all__ = [
    "TIME",
    "Column",
    "CsvCells",
    "CsvTable",
    "checked_times",
    "point_columns",
    "read_cells",
    "read_lines",
    "read_table",
]
