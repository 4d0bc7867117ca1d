"""Results as grids of text, plots, CSV and HTML."""
