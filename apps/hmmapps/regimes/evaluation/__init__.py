"""Out-of-sample scores of the forecasts, the labels and a backtest. Start at `scorecard`."""
