"""One cell of text in, one value out. A parser gives None for text that is not of its kind."""
