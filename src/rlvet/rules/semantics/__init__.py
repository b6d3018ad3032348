"""Is it the decision process that its author thinks it is?"""
