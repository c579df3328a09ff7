"""Models out of the service as JSON, ONNX or SQL, and back in."""
