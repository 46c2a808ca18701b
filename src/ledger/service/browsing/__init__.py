"""Reads for someone who is looking around, as in the console. Each gives a bounded answer.

No route serves them, so their inputs and results are not part of the public API.
"""
