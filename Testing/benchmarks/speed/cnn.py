"""The default CNN on one plane, beside the paper's network and plain SciPy Loupas."""

import os
from dataclasses import asdict
from importlib.util import find_spec

import numpy as np

import ARFIDisplacementLib as arfi

from . import plain_scipy
from .timing import beside_peers, in_child, repeated


def run(bench):
    reference, tracked, sampling = bench.frame_pair()
    lines, samples = reference.shape
    upsampled = plain_scipy.UPSAMPLING * samples
    timings = {
        "Ours, features included": repeated(
            lambda: arfi.estimate(reference, tracked, "cnn", **asdict(sampling))
        ),
        f"The paper's network in TensorFlow, at {upsampled:,} samples": find_spec("tensorflow")
        and in_child(_paper_network, lines, upsampled),
        "Plain SciPy Loupas, 5× splines": repeated(
            lambda: plain_scipy.loupas(reference, tracked, sampling)
        ),
        "The same, made lean": repeated(
            lambda: plain_scipy.lean_loupas(reference, tracked, sampling)
        ),
    }
    return beside_peers(f"One plane of {lines} × {samples}", timings)


def _paper_network(lines, samples):
    """As a compiled graph, on input that is already upsampled. Weights do not affect its speed."""
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    import tensorflow as tf

    from Training.networks import chan2021

    model = chan2021()
    graph = tf.function(lambda inputs: model(inputs, training=False))
    inputs = np.random.default_rng(0).standard_normal((lines, samples, 2, 2), np.float32)
    return repeated(lambda: graph(inputs).numpy())
