"""Did the collector store exactly what the environments gave it?"""
