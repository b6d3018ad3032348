"""The search in environments with observation and action spaces."""
