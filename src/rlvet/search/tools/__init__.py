"""The search in tool environments, for small programs of calls that need no language model."""
