"""One spec model and one step rule for each kind of game."""
