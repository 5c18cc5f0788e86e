"""Times this project beside its peers: `python -m Testing.benchmarks.speed --help`."""
