"""The errors that a user can cure. Every interface shows them without a traceback."""

import errno
import os
import re
from pathlib import Path

OUT_OF_MEMORY = (
    "Out of memory. Close other programs, use fewer threads or workers, keep one time only, "
    "or choose a larger voxel spacing."
)

_WINDOWS_SHARING_ERRORS = (32, 33, 1224)  # Open, locked, or mapped by another program.
_WINDOWS_MAX_PATH = 260
_IN_USE = "another program has it open and locked. Close it there, and try again"


class ArfiError(ValueError):
    """Bad input or settings. The message names the file, the cause and the cure."""


class FileError(ArfiError, OSError):
    """The operating system could not read or write a file."""


class AccessError(FileError, PermissionError):
    """A file is locked, or the user has no permission for it."""


def file_error(path: Path, error: OSError, *, writing: bool = False) -> FileError:
    """Explain why the operating system refused to read or write `path`, and what to do.

    Examples
    --------
    >>> print(file_error(Path("a.h5"), OSError(errno.ENOSPC, "No space"), writing=True))
    a.h5: it cannot be written: the disk is full. Free some space, or choose another folder.
    """
    start = f"{path}: it cannot be {'written' if writing else 'read'}: "
    elsewhere = "choose another folder" if writing else "use a copy"
    if is_locked(error):
        return AccessError(f"{start}{_IN_USE}.")
    if error.errno in (errno.EACCES, errno.EPERM):
        # Windows reports a file that is open elsewhere in the same way.
        if os.name == "nt" and os.path.isfile(path):  # noqa: PTH113 (never raises)
            return AccessError(
                f"{start}another program has it open, or permission is denied. Close it there, "
                f"or {elsewhere}."
            )
        return AccessError(f"{start}permission is denied. Ask for access, or {elsewhere}.")
    code = error.errno
    if writing and os.name == "nt" and len(str(error.filename)) >= _WINDOWS_MAX_PATH - 12:
        code = errno.ENAMETOOLONG if code == errno.ENOENT else code  # 12 is kept for a file's name.
    causes: dict[int | None, str] = {
        errno.ENOSPC: "the disk is full. Free some space, or choose another folder",
        errno.EDQUOT: "your disk quota is used up. Free some space, or choose another folder",
        errno.EFBIG: "this disk does not allow so large a file. Choose another disk",
        errno.EROFS: "the disk is read-only. Choose another folder",
        errno.ENAMETOOLONG: "the path is too long. Use a shorter one",
        errno.ENOENT: "there is no such file or folder. Check the path",
        errno.EISDIR: "it is a folder. Name a file",
        errno.ENOTDIR: "a part of the path is a file, not a folder. Check the path",
        errno.EEXIST: "a part of the path is a file, not a folder. Check the path",
    }
    other = f"{error.strerror or error}. Check the path and the disk"
    return FileError(f"{start}{causes.get(code, other)}.")


def is_locked(error: OSError) -> bool:
    """Whether another program holds the file. HDF5 says so in its message only."""
    return (
        error.errno in (errno.EAGAIN, errno.EBUSY, errno.ETXTBSY)
        or getattr(error, "winerror", None) in _WINDOWS_SHARING_ERRORS
        or bool(re.search("unable to lock file|file is already open for", str(error)))
    )
