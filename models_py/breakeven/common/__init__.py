"""Utilities that every layer may use: paths, threads, Numba, SQL macros and number formats."""
