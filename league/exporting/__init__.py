"""Players as ONNX models."""
