"""Compare the candidates of each open reading frame (ORF), which share an end and lie together."""

from hmmapps.genome.genes.model.arrays import Array
from hmmcore import kernel, unsigned


@kernel
def list_best(ends: Array, values: Array, best: Array) -> int:
    """List the candidate of each ORF that has the highest value, and return their number.

        best[j] = the last i of the j-th ORF at which values[i] is greatest

    Shapes: ends and values (N,); best (N + 1,), written from index 0.
    """
    if len(ends) == 0:
        return 0
    count, leader, top = 0, 0, values[0]
    for index in range(1, len(ends)):  # It has no branch, which would often be mispredicted.
        is_new, value = ends[unsigned(index)] != ends[unsigned(index - 1)], values[unsigned(index)]
        best[unsigned(count)] = leader
        count += is_new
        leads = is_new | (value >= top)
        leader, top = index if leads else leader, value if leads else top
    best[count] = leader
    return count + 1
