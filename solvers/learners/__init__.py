"""Learners and the loop that plays them. No learner sees the tensors."""
