"""Figures, CSV files and the HTML report."""
