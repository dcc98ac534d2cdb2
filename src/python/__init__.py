"""Gainsay's side of a CPython worker. It is embedded in the binary, and `boot.py` imports it."""
