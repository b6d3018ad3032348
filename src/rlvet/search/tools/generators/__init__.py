"""The ways to propose programs, and to find honest play on single seeds."""
