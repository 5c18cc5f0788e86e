"""Safe writes, and image files as arrays with their place in RAS."""

from pathlib import PurePath

IMAGE_FORMATS = {
    ".seg.nrrd": "nrrd_file",
    ".nrrd": "nrrd_file",
    ".nhdr": "nrrd_file",
    ".nii.gz": "nifti_file",
    ".nii": "nifti_file",
    ".mha": "metaimage_file",
    ".mhd": "metaimage_file",
}
"""The module here that has `NAME`, `read` and `write` for each suffix."""
IMAGE_SUFFIXES = tuple(IMAGE_FORMATS)
"""How the name of a volume, label map or segmentation ends. Take the first that fits."""


def image_suffix(path: PurePath) -> str:
    """Which of `IMAGE_SUFFIXES` the name ends in, in any letter case. Empty if none."""
    return next((suffix for suffix in IMAGE_SUFFIXES if path.name.lower().endswith(suffix)), "")
