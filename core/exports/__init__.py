"""A model taken out of Lineal: as JSON, as an ONNX graph or as a SQL query."""
