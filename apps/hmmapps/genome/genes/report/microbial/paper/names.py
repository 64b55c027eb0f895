"""The finders' names in the paper and in its record."""

OURS, PYRODIGAL, PYRODIGAL_GV = "ours", "pyrodigal", "pyrodigal-gv"
