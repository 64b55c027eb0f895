"""The files and records that the DNA apps share."""
