"""The two actor-critic agents, and the networks and updates behind them."""
