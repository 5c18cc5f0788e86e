"""Data, training, evaluation and export of the networks. Run `python -m Training --help`."""

import os

# TensorFlow reads these as it loads. With oneDNN it trains faster on a CPU.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
