"""The ways of searching. Each is a generator that offers policies to the pool, and yields often."""
