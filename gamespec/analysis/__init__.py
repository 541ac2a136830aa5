"""The public operations and their results: verify, solve, learn, compare, audit, evaluate."""
