"""gamespec beside its peers."""
