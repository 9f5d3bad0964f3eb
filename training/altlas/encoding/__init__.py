"""The frozen encoder and its disk cache."""

import os

# ONNX Runtime and Hugging Face's client report to their makers unless these are set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
