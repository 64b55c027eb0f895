"""Compiled loops that see only numbers. They trust their arguments: callers check them first."""
