"""Data, training, evaluation and export of the networks. Run `python -m Training --help`."""
