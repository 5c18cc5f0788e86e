"""Reader studies: detection against a reference, and agreement between readers."""
