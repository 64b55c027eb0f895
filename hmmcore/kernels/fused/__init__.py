"""Kernels that run the others in turn, to spare the calls from Python. No recursion is here."""
