"""The adapter refuses what PythonQt refuses. Otherwise the panel's tests would prove little."""

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QDoubleSpinBox

from .pythonqt import qt_module, raised_in_slots, wrap


@pytest.fixture(autouse=True)
def _application():
    return QApplication.instance() or QApplication(["Slicer", "-platform", "offscreen"])


def test_properties_are_attributes_and_not_methods():
    raw = QCheckBox()
    box = wrap(raw)
    assert box.checked is False
    box.checked = True
    assert raw.isChecked()
    with pytest.raises(TypeError, match="not callable"):
        wrap(QDoubleSpinBox()).value()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (QCheckBox, "chekced", True),
        (QCheckBox, "text", None),
        (QComboBox, "count", 3),
        (QTimer, "singleShot", True),
    ],
)
def test_only_a_writable_property_can_be_set_and_only_to_its_type(kind, name, value):
    with pytest.raises(AttributeError):
        setattr(wrap(kind()), name, value)


def test_unknown_methods_signals_and_classes_are_refused():
    combo = wrap(QComboBox())
    combo.clear()  # a slot
    with pytest.raises(AttributeError):
        combo.insertSeparator(0)
    with pytest.raises(AttributeError):
        combo.connect("currentIndexChanged(double)", print)
    assert not hasattr(qt_module(), "QThread")


def test_an_optional_parameter_receives_the_signals_argument():
    box, seen = wrap(QCheckBox()), []
    box.connect("clicked(bool)", lambda wait="default": seen.append(wait))
    box.connect("clicked()", lambda wait="default": seen.append(wait))
    box.connect("toggled(bool)", lambda: seen.append("none"))
    box.click()
    assert sorted(map(str, seen)) == ["True", "default", "none"]


def test_what_a_slot_raises_is_kept_for_the_test():
    box = wrap(QCheckBox())
    box.connect("clicked()", lambda: 1 / 0)
    box.click()
    assert isinstance(raised_in_slots.pop(), ZeroDivisionError)
