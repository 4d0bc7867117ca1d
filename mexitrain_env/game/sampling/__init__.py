"""Deals that one seat cannot tell from the real one. `dealer.py` is the way in."""
