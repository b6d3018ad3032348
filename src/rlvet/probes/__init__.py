"""Does a trainer reach the known answers of tiny problems?"""
