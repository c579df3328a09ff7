"""Scoring a whole table, a part at a time, in a child process.

Only `answering` and `order` are for the serving process: the other modules load Arrow.
"""
