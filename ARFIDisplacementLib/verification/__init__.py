"""What a case's own echoes say about the accuracy of its result."""

from .files import stored_beside, write_files, write_verification
from .record import Verification
from .run import verify

__all__ = ["Verification", "stored_beside", "verify", "write_files", "write_verification"]
