"""Trained networks, run with ONNX Runtime."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from ..executors.threads import available_cores

MODELS_FOLDER = Path(__file__).with_name("models")
METADATA_KEY = "arfi"
MODEL_VERSION = 2  # An ensemble network of version 1 takes one component at a time.
LINE_MULTIPLE = 4  # The image network halves its lines twice.
_OUT_OF_MEMORY = re.compile("bad.alloc|(failed to|cannot) allocate|out.?of.?memory", re.IGNORECASE)
_GPU_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider")


@dataclass(frozen=True)
class Network:
    """A model, and the range of each acquisition setting that it was trained for."""

    path: Path
    kind: str
    version: int
    ranges: dict[str, list[float]]
    session: Any

    def __call__(self, inputs: Floats) -> Floats:
        return self.run(inputs)[0]

    def run(self, *inputs: Floats) -> list[Floats]:
        """All of its outputs, given all of its inputs."""
        names = [each.name for each in self.session.get_inputs()]
        with _out_of_memory_as_in_python():
            return self.session.run(None, dict(zip(names, inputs, strict=True)))

    def on_images(self, channels: Floats) -> Floats:
        """Run the image network on (image, channel, line, sample), with any number of lines."""
        return self(padded(channels, LINE_MULTIPLE))[:, :, : channels.shape[2]]

    def covers(self, setting: str, value: float) -> bool:
        low, high = self.ranges[setting]
        return low * 0.999 <= value <= high * 1.001

    def require(self, sampling: Sampling, *settings: str) -> None:
        """Refuse data whose settings are outside those of training."""
        for setting in settings:
            value = getattr(sampling, setting)
            if not self.covers(setting, value):
                low, high = self.ranges[setting]
                raise ArfiError(
                    f"The model {self.path.name} was trained for {setting} from {low:g} to "
                    f"{high:g}, and this data has {value:g}. Use Loupas (method loupas), "
                    "which takes any."
                )


def padded(channels: Floats, lines: int, samples: int = 1) -> Floats:
    """Add zeros to (..., line, sample), up to multiples of these counts."""
    more_lines, more_samples = -channels.shape[-2] % lines, -channels.shape[-1] % samples
    widths = [(0, 0)] * (channels.ndim - 2) + [(0, more_lines), (0, more_samples)]
    return np.pad(channels, widths) if more_lines or more_samples else channels


def shipped_file(kind: str) -> Path:
    return MODELS_FOLDER / f"{kind}.onnx"


def load(kind: str, own_model: str | None, threads: int | None) -> Network:
    """The user's own network, or else the shipped one of this kind."""
    return read(Path(own_model) if own_model else shipped_file(kind), threads)


def read(path: Path, threads: int | None = None) -> Network:
    """Load a model, or reuse it if its file has not changed."""
    if not path.is_file():
        raise ArfiError(f"{path}: there is no such model file. Check the path.")
    return _read(path, path.stat().st_mtime_ns, threads)


@lru_cache(maxsize=8)
def _read(path: Path, modified_ns: int, threads: int | None) -> Network:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
    options.intra_op_num_threads = threads or available_cores()
    # Idle workers would otherwise spin, and take the cores from the steps between runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    gpus = [name for name in onnxruntime.get_available_providers() if name in _GPU_PROVIDERS]
    contents, providers = path.read_bytes(), [*gpus, "CPUExecutionProvider"]
    try:
        with _out_of_memory_as_in_python():
            session = onnxruntime.InferenceSession(contents, options, providers=providers)
        metadata = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ArfiError(
            f"{path}: this is not a displacement model. "
            "Give an .onnx file written by `python -m Training export`."
        ) from error
    if metadata["version"] > MODEL_VERSION:
        raise ArfiError(f"{path}: a newer ARFIDisplacement wrote this model. Upgrade to use it.")
    return Network(path, metadata["kind"], metadata["version"], metadata["ranges"], session)


@contextmanager
def _out_of_memory_as_in_python() -> Iterator[None]:
    """ONNX Runtime has no error class for it, and says so only in the message."""
    try:
        yield
    except Exception as error:
        if _OUT_OF_MEMORY.search(str(error)):
            raise MemoryError(str(error)) from error
        raise
