"""Read known islands, genes for the plot and FASTA in pieces, and write called islands."""
