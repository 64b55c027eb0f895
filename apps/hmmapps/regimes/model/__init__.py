"""The models of trend and volatility, and the walk-forward that applies them."""
