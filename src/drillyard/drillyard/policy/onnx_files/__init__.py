"""Policies as ONNX files. Writing one needs onnx, and reading one onnxruntime too."""
