"""Price series and indicators: their checks, names and sampling frequency."""
