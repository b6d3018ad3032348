"""Audits reinforcement-learning environments and rewards before you train on them."""
