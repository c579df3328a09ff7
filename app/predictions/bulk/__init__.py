"""Scoring a whole table, a part at a time, in a child process.

Only `answering` is for the serving process: the other modules load Arrow.
"""
