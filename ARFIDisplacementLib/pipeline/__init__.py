"""From an acquisition and settings to a result. The panel, console and shell all run this."""

from .run import process

__all__ = ["process"]
