"""Exact values and policies, from the tensors."""
