"""The types that every layer shares. Imports nothing from the rest of rlvet."""
