"""Diagrams of a model itself: its state graph, and its trellis over a few steps."""

from hmmapps.diagrams.state_graph import draw_state_graph, plot_state_graph
from hmmapps.diagrams.trellis import draw_trellis, plot_trellis

__all__ = ["draw_state_graph", "draw_trellis", "plot_state_graph", "plot_trellis"]
