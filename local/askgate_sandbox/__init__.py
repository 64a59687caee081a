"""Simulated business systems, for the demo and the tests.

Nothing here imports the product, so that the two can disagree.
"""
