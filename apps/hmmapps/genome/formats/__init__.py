"""The sequence and annotation formats that the DNA apps share."""
