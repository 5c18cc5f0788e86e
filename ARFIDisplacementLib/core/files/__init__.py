"""Safe writes, and image files as arrays with their place in RAS."""

IMAGE_SUFFIXES = (".seg.nrrd", ".nrrd", ".nhdr", ".nii.gz", ".nii", ".mha", ".mhd")
"""How the name of a volume, label map or segmentation ends. Take the first that fits."""
