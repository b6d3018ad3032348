"""Gives every framework's environments one interface, and keeps their raw return values."""
