"""Finding and checking relabellings of a compiled game."""
