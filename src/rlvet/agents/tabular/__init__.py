"""Agents that keep two numbers for each observation and action."""
