"""Workbooks, CSV files and figures, as bytes."""
