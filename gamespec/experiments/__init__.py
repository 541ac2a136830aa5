"""Experiment files: expanding, running and storing them."""
