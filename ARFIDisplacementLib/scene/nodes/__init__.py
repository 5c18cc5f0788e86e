"""A case's MRML nodes: volumes, segments and the stored result."""
