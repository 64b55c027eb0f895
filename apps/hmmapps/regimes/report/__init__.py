"""The paper that `hmm report regimes` writes, and the peers that it compares."""
