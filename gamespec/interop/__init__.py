"""Other tools' games and formats, in and out."""
