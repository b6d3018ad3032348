"""Small environments with known faults, and sound ones that look suspicious."""
