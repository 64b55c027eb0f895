"""The terms of a path's score: coding potential, start sites, and lengths."""
