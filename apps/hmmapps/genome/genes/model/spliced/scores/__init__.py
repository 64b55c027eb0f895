"""The models behind an exon's features: signals, coding content, and lengths."""
