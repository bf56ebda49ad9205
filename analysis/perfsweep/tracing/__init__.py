"""Turns a class that is written in NumPy into programs, by calling its methods on symbols."""
