"""Trained networks, run with ONNX Runtime."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from ..executors.threads import available_cores

MODELS_FOLDER = Path(__file__).with_name("models")
METADATA_KEY = "arfi"
MODEL_VERSION = 1
_GPU_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider")


@dataclass(frozen=True)
class Network:
    """A model, and the range of each acquisition setting that it was trained for."""

    path: Path
    kind: str
    ranges: dict[str, list[float]]
    session: Any

    @property
    def method(self) -> str:
        return self.kind.partition("_")[0]

    def __call__(self, inputs: Floats) -> Floats:
        return self.session.run(None, {"inputs": inputs})[0]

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


def shipped_files(method: str) -> list[Path]:
    return sorted(MODELS_FOLDER.glob(f"{method}*.onnx"))


def load(kind: str, own_model: Path | None, threads: int | None) -> Network:
    """The shipped network of this kind, or the user's own for the same method."""
    loaded = read(own_model or MODELS_FOLDER / f"{kind}.onnx", threads)
    if not kind.startswith(loaded.method):
        raise ArfiError(f'{loaded.path}: this is a "{loaded.method}" model. Give another.')
    return loaded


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
    options.intra_op_num_threads = threads or available_cores()
    # Idle workers would otherwise spin, and take the cores from the steps between runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    gpus = [name for name in onnxruntime.get_available_providers() if name in _GPU_PROVIDERS]
    try:
        session = onnxruntime.InferenceSession(
            path.read_bytes(), options, providers=[*gpus, "CPUExecutionProvider"]
        )
        metadata = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ArfiError(
            f"{path}: this is not a displacement model. "
            "Give an .onnx file written by `python -m Training export`."
        ) from error
    if metadata["version"] > MODEL_VERSION:
        raise ArfiError(f"{path}: a newer ARFIDisplacement wrote this model. Upgrade to use it.")
    return Network(path, metadata["kind"], metadata["ranges"], session)
