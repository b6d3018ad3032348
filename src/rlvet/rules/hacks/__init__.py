"""Can a policy earn the reward without doing the task?"""
