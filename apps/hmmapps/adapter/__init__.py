"""The adapter contract, in `contract.py`, and the code that runs it."""
