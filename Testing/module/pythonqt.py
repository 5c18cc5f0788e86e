"""PySide6, made to behave as Slicer's PythonQt does, and to refuse whatever is not known to work.

The rules follow PythonQtClassInfo.cpp, PythonQtInstanceWrapper.cpp and PythonQtSignalReceiver.cpp:
- A property is an attribute, and hides any method of its name. `name` is `objectName`.
- QTimer's `singleShot` is the exception: that name is the static method.
- No other attribute can be set.
- `findChild` takes a class's name.
- Slots can be called. Other methods can only if PythonQt has a wrapper for them.
- Signals are connected by their C++ signature. A function gets as many of the signal's arguments
  as it has parameters, optional ones included. What it raises does not reach the sender.
"""

import inspect
from types import ModuleType, SimpleNamespace

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets
from PySide6.QtCore import QMetaMethod, QMetaObject, QObject

WRAPPED_METHODS = {
    "QObject": {"children", "inherits"},
    "QAbstractScrollArea": {"verticalScrollBar"},
    "QAbstractSpinBox": {"interpretText"},
    "QApplication": {"overrideCursor"},
    "QBoxLayout": {"insertWidget"},
    "QComboBox": {"addItem"},
    "QDesktopServices": {"openUrl"},
    "QFile": {"exists", "open"},
    "QFileDialog": {"getExistingDirectory", "getOpenFileName", "getSaveFileName"},
    "QLayout": {"addWidget"},
    "QListWidget": {"addItem", "item"},
    "QListWidgetItem": {"checkState", "setCheckState"},
    "QMimeData": {"urls"},
    "QTimer": {"setSingleShot"},
    "QUiLoader": {"load"},
    "QUrl": {"fromLocalFile", "toLocalFile"},
    "QWidget": {"layout"},
}
"""Add a method only after finding it in PythonQt's generated wrappers for Qt 5."""

_ENUMS = {
    "QFile": {"ReadOnly": QtCore.QFile.OpenModeFlag.ReadOnly},
    "QMessageBox": {
        "Critical": QtWidgets.QMessageBox.Icon.Critical,
        "Ok": QtWidgets.QMessageBox.StandardButton.Ok,
    },
}
_ACCEPTED = {"bool": bool, "int": int, "double": (int, float), "QString": str}

raised_in_slots = []
"""PythonQt only prints these."""


class Wrapper:
    """A C++ object as PythonQt shows it."""

    def __init__(self, raw):
        vars(self)["_raw"] = raw

    def __getattr__(self, name):
        if found := _property(self._raw, name):
            return wrap(found.read(self._raw))
        if name in _slots(self._raw):
            return _converting(getattr(self._raw, name))
        return _wrapped_method(type(self._raw), self._raw, name)

    def __setattr__(self, name, value):
        found, kind = _property(self._raw, name), type(self._raw).__name__
        if not found or not found.isWritable():
            raise AttributeError(f"{kind} has no writable property {name!r}")
        if not isinstance(value, _ACCEPTED.get(found.typeName(), object)):
            raise AttributeError(f"{kind}.{name} is a {found.typeName()}, and refuses {value!r}")
        found.write(self._raw, unwrap(value))

    def findChild(self, class_name):
        children = self._raw.findChildren(QObject)
        return wrap(next((child for child in children if child.inherits(class_name)), None))

    def connect(self, signature, function):
        meta = type(self._raw).staticMetaObject
        index = meta.indexOfSignal(QMetaObject.normalizedSignature(signature).toStdString())
        if index < 0:
            raise AttributeError(f"{meta.className()} has no signal {signature}")
        count = min(meta.method(index).parameterCount(), _parameter_count(function))

        def receive(*arguments):
            try:
                function(*map(wrap, arguments[:count]))
            except Exception as error:
                raised_in_slots.append(error)

        # PySide picks among a signal's overloads by the receiver's number of parameters.
        receiver = (lambda first: receive(first)) if count == 1 else receive
        getattr(self._raw, signature.partition("(")[0]).connect(receiver)


class WrappedClass:
    def __init__(self, raw_class):
        self._class = raw_class
        vars(self).update(_ENUMS.get(raw_class.__name__, {}))

    def __call__(self, *arguments):
        return _converting(self._class)(*arguments)

    def __getattr__(self, name):
        return _wrapped_method(self._class, self._class, name)


def wrap(value):
    if isinstance(value, list):
        return [wrap(each) for each in value]
    is_cpp = isinstance(value, QObject | QtCore.QUrl | QtWidgets.QListWidgetItem)
    return Wrapper(value) if is_cpp else value


def unwrap(value):
    return value._raw if isinstance(value, Wrapper) else value


def qt_module(**stand_ins):
    """The module `qt`, with only the names that are in use."""
    module = ModuleType("qt")
    classes = {
        "QApplication": QtWidgets.QApplication,
        "QDesktopServices": QtGui.QDesktopServices,
        "QFile": QtCore.QFile,
        "QMessageBox": QtWidgets.QMessageBox,
        "QTimer": QtCore.QTimer,
        "QUiLoader": QtUiTools.QUiLoader,
        "QUrl": QtCore.QUrl,
    }
    vars(module).update({name: WrappedClass(raw) for name, raw in (classes | stand_ins).items()})
    module.Qt = SimpleNamespace(
        **{name: getattr(QtCore.Qt, name) for name in ("Checked", "Unchecked", "PlainText")}
    )
    return module


def _property(raw, name):
    if not isinstance(raw, QObject) or (name == "singleShot" and isinstance(raw, QtCore.QTimer)):
        return None
    meta = type(raw).staticMetaObject
    index = meta.indexOfProperty(name)
    if index < 0 and name == "name":
        index = meta.indexOfProperty("objectName")
    return meta.property(index) if index >= 0 else None


def _slots(raw):
    if not isinstance(raw, QObject):
        return set()
    meta = type(raw).staticMetaObject
    methods = map(meta.method, range(meta.methodCount()))
    return {
        method.name().toStdString()
        for method in methods
        if method.methodType() == QMetaMethod.MethodType.Slot
        and method.access() == QMetaMethod.Access.Public
    }


def _wrapped_method(raw_class, owner, name):
    if not any(name in WRAPPED_METHODS.get(base.__name__, ()) for base in raw_class.__mro__):
        raise AttributeError(f"{raw_class.__name__} has no attribute {name!r} in PythonQt")
    return _converting(getattr(owner, name))


def _converting(function):
    return lambda *arguments: wrap(function(*map(unwrap, arguments)))


def _parameter_count(function):
    code = getattr(function, "__code__", None)
    if code is None or code.co_flags & inspect.CO_VARARGS:
        return float("inf")
    return code.co_argcount - inspect.ismethod(function)
