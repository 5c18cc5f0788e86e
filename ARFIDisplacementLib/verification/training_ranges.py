"""What the shipped networks were trained on. Update this when one is trained again.

The ranges are those of `Training/broad.py` and of the paper's recipe. The limits of
decorrelation were measured on their images, of which 99% have less.
"""

from math import inf

TRAINING_RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "cnn": {
        "snr_db": (2, 52),
        "decorrelation": (0, 0.013),
        "clutter_db": (-inf, -16),
        "clipped_share": (0, 0.07),
        "background_wavelengths": (0, 0.17),
        "push_wavelengths": (0, 0.17),
    },
    "chan2021": {
        "snr_db": (22, 45),
        "decorrelation": (0, 0.001),
        "clutter_db": (-inf, -30),  # It saw none. This much is lost in its noise.
        "clipped_share": (0, 0.001),
        "background_wavelengths": (0, 0.03),
        "push_wavelengths": (0, 0.03),
    },
}
