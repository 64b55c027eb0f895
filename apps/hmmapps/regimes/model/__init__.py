"""The three HMMs (`trend`, `volatility`, `switching`), and the walk-forward that applies them.

The default method pairs `trend`, which labels the regime, with `volatility`, which forecasts risk.
The methods `gaussian` and `student-t` do both with one textbook HMM from `switching`.
"""
