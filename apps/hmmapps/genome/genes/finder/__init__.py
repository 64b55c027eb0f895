"""The microbial finder's shipped prior, and the command that fits it."""
