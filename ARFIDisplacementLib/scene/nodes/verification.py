"""A case's verification, kept in the scene: its figures as text, and its picture as a volume."""

import json

import numpy as np

from ...verification import Verification
from . import bridge
from .layers import Layers
from .record import Record

_ROLE = "verification"


def store(record: Record, found: Verification) -> None:
    record.remove(_ROLE)
    if found.example_um.size:
        node = record.add(_ROLE, "vtkMRMLScalarVolumeNode", "planted lesions", hidden=True)
        node.SetAndObserveImageData(bridge.to_image(np.concatenate(found.example_um)))
    record.node.SetParameter(_ROLE, json.dumps(found.summary()))


def latest(record: Record) -> Verification | None:
    """Whatever settings it was made with."""
    if not record.node.HasParameter(_ROLE):
        return None
    fields = json.loads(record.node.GetParameter(_ROLE))
    if (node := record.get(_ROLE)) and node.GetImageData():
        images_um = bridge.from_image(node.GetImageData())
        per_run = 1 + len(fields["error_um"])
        fields["example_um"] = images_um.reshape(-1, per_run, *images_um.shape[1:])
    return Verification(**fields)


def of_result(layers: Layers) -> Verification | None:
    """Only if it was made with the settings of the result, and at the time that is shown."""
    found = latest(layers.record) if layers.has_result else None
    return found if found and found.describes(layers.result.at(layers.time_ms)) else None
