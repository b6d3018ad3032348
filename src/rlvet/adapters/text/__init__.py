"""Calls rewards on text as their trainers do: one file for each convention."""
