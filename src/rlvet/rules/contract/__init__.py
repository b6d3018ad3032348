"""Does the environment keep its framework's promises?"""
