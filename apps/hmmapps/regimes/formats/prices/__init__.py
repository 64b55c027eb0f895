"""Price series in tables: their dates, their columns and their tickers. Start at `files`."""
