"""Parses CSV files and workbooks of dated values. Start at `files`."""
