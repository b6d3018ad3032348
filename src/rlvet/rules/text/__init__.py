"""The rules for rewards on text. Each belongs to one of the four families, which it names."""
