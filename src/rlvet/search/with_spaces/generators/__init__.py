"""The ways to propose policies. Each offers them to the race, and yields often."""
