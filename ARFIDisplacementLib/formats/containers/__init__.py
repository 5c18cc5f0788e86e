"""Named arrays in HDF5, MAT and NumPy files."""
