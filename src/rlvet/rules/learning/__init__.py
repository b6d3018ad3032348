"""Is there something to learn from?"""
