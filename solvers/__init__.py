"""Algorithms on a compiled game. They know nothing of YAML or the terminal."""
