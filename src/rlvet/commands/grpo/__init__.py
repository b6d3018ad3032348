"""Does a language model get a learning signal from a tool environment?"""
