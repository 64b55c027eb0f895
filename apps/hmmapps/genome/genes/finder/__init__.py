"""The microbial finder's shipped parameters, and the command that fits them."""
