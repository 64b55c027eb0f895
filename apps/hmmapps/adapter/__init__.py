"""Adapters: the hooks that an app implements (`contract.py`), and the verbs that run them."""
