"""Keras weights to the ONNX files that the library runs."""

import json
from functools import partial
from pathlib import Path

import keras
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
    if keras.backend.backend() != "tensorflow":
        raise ArfiError("Only TensorFlow can export a model. Set KERAS_BACKEND=tensorflow.")
    run = Run.of(folder)
    if not (folder / WEIGHTS_FILE).is_file():
        raise ArfiError(f"{folder}: this run has no weights yet. Run `train` again to go on.")
    network, probe = run.network, Recipe.of(Path(run.data)).probe
    model = restore(network, folder / WEIGHTS_FILE)
    if network == "chan2021":
        ranges = {"carrier_hz": _PAPER_CARRIER_HZ}
        signature = [tf.TensorSpec([None, None, 2, 2], name="inputs")]
        function = tf.function(lambda inputs: model(inputs))
    else:
        settings = "carrier_hz", "samples_per_period", "line_spacing_mm"
        ranges = {name: getattr(probe or Probe(), name) for name in settings}
        signature = [
            tf.TensorSpec([None, each.shape[-1], None, None], name=each.name)
            for each in model.inputs
        ]
        function = tf.function(partial(_with_channels_first, model))
    exported, _ = tf2onnx.convert.from_function(function, signature, opset=OPSET)
    if network != "chan2021":
        _resize_by_constant_scales(exported.graph)
        _skip_empty_crops(exported.graph)
        _remove_unused(exported.graph)
        _spell_out_dilated_padding(exported.graph)
        _name_summed_shapes(exported.graph)
    exported.ir_version = IR_VERSION
    metadata = {"version": MODEL_VERSION, "kind": network, "ranges": ranges}
    onnx.helper.set_model_props(exported, {METADATA_KEY: json.dumps(metadata)})
    with atomic_file(destination) as draft:
        onnx.save(exported, draft)


def _with_channels_first(model: keras.Model, *inputs: tf.Tensor) -> list[tf.Tensor]:
    channels_last = [tf.transpose(each, [0, 2, 3, 1]) for each in inputs]
    outputs = model(keras.tree.pack_sequence_as(model.input, channels_last))
    return [tf.transpose(each, [0, 3, 1, 2]) for each in keras.tree.flatten(outputs)]


def _resize_by_constant_scales(graph: onnx.GraphProto) -> None:
    """ONNX Runtime keeps its fast layout through a Resize only if the scales are constant."""
    producers = {name: node for node in graph.node for name in node.output}
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Resize":
            size = producers[node.input[-1]]
            while size.op_type != "Mul":  # That of `Repeat`.
                size = producers[size.input[-1]]
            scales = np.array([1, 1, *constants[size.input[1]]], np.float32)
            graph.initializer.append(onnx.numpy_helper.from_array(scales, f"{node.name}_scales"))
            node.input[1:] = ["", graph.initializer[-1].name]


def _skip_empty_crops(graph: onnx.GraphProto) -> None:
    """The converter slices and pads after each transposed convolution. Ours need neither."""
    producers = {name: node for node in graph.node for name in node.output}
    for node in graph.node:
        if node.op_type == "Pad":
            uncropped = producers[node.input[0]].input[0]
            node.CopyFrom(onnx.helper.make_node("Identity", [uncropped], node.output))


def _remove_unused(graph: onnx.GraphProto) -> None:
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
            shape = (
                known[0]
                if known
                else [f"images_{index}", None, f"lines_{index}", f"samples_{index}"]
            )
            shapes |= dict.fromkeys([*node.input, *node.output], shape)
    del graph.value_info[:]
    for name, shape in shapes.items():
        info = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        graph.value_info.append(info)
