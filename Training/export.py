"""Keras weights to the ONNX files that the library runs."""

import json
from pathlib import Path

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file
from ARFIDisplacementLib.estimators.network import METADATA_KEY, MODEL_VERSION

from .dataset import Recipe
from .designs import restore
from .probe import Probe
from .train import WEIGHTS_FILE, Run

# ONNX Runtime 1.23, the newest that Slicer can install on a Mac, loads these.
OPSET, IR_VERSION = 17, 8
_PAPER_CARRIER_HZ = (4.4e6, 5.6e6)


def export_run(folder: Path, destination: Path) -> None:
    """Write a run's model, with the range of settings that it may be used for."""
    run = Run.of(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise ArfiError(f"{folder}: this run has no weights yet. Run `train` again to go on.")
    network, probe = run.network, Recipe.of(Path(run.data)).probe
    model = restore(network, folder / WEIGHTS_FILE)
    if network == "chan2021":
        ranges = {"carrier_hz": _PAPER_CARRIER_HZ}
        shape, function = [None, None, 2, 2], tf.function(lambda inputs: model(inputs))
    else:
        settings = "carrier_hz", "samples_per_period", "line_spacing_mm"
        ranges = {name: getattr(probe or Probe(), name) for name in settings}
        shape = [None, model.input.shape[-1], None, None]
        function = tf.function(
            lambda inputs: tf.transpose(model(tf.transpose(inputs, [0, 2, 3, 1])), [0, 3, 1, 2])
        )
    signature = [tf.TensorSpec(shape, name="inputs")]
    exported, _ = tf2onnx.convert.from_function(function, signature, opset=OPSET)
    if network != "chan2021":
        _resize_by_constant_scales(exported.graph)
        _spell_out_dilated_padding(exported.graph)
        _name_summed_shapes(exported.graph)
    exported.ir_version = IR_VERSION
    metadata = {"version": MODEL_VERSION, "kind": network, "ranges": ranges}
    onnx.helper.set_model_props(exported, {METADATA_KEY: json.dumps(metadata)})
    with atomic_file(destination) as draft:
        onnx.save(exported, draft)


def _resize_by_constant_scales(graph: onnx.GraphProto) -> None:
    """ONNX Runtime keeps its fast layout through a Resize only if the scales are constant."""
    resizes = [node for node in graph.node if node.op_type == "Resize"]
    scales = onnx.numpy_helper.from_array(np.array([1, 1, 2, 1], np.float32), "line_scales")
    graph.initializer.append(scales)
    for node in resizes:
        node.input[1:] = ["", scales.name]

    needed = {output.name for output in graph.output}
    for node in list(reversed(graph.node)):
        if needed.intersection(node.output):
            needed.update(node.input)
        else:
            graph.node.remove(node)
    for unused in [constant for constant in graph.initializer if constant.name not in needed]:
        graph.initializer.remove(unused)


def _spell_out_dilated_padding(graph: onnx.GraphProto) -> None:
    """ONNX Runtime refuses automatic padding on a dilated convolution."""
    for node in graph.node:
        attributes = {attribute.name: attribute for attribute in node.attribute}
        if node.op_type == "Conv" and max(attributes["dilations"].ints) > 1:
            sizes = zip(attributes["kernel_shape"].ints, attributes["dilations"].ints, strict=True)
            reach = [size // 2 * step for size, step in sizes]
            node.attribute.remove(attributes["auto_pad"])
            node.attribute.append(onnx.helper.make_attribute("pads", reach * 2))


def _name_summed_shapes(graph: onnx.GraphProto) -> None:
    """ONNX Runtime folds a sum into its convolution only if it knows that the shapes agree."""
    shapes: dict[str, list[str | None]] = {}
    constants = {constant.name for constant in graph.initializer}
    for index, node in enumerate(graph.node):
        if node.op_type == "Add" and constants.isdisjoint(node.input):
            known = [shapes[name] for name in node.input if name in shapes]
            shape = known[0] if known else ["images", None, f"lines_{index}", "samples"]
            shapes |= dict.fromkeys([*node.input, *node.output], shape)
    del graph.value_info[:]
    for name, shape in shapes.items():
        info = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        graph.value_info.append(info)
