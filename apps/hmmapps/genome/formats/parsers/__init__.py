"""The formats of DNA that Biopython parses for `sequences.py`."""
