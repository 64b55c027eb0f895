"""What a test's subprocess gets for yfinance, since no patch of the HTTP layer reaches there."""

raise SystemExit("a test's subprocess looked up a ticker")
