"""Score predicted genes against a reference annotation."""
