"""`rlvet check`: audits an environment."""
