"""Reading YAML into checked specs, with a position for every problem."""
