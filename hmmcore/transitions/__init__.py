"""The kinds of transitions. Each is a graph of links, which is all that the kernels see."""
