"""Memory reuse, for the processes that are our own. A host, such as Slicer, is left as it is."""


def reuse_freed_memory() -> None:
    """Make glibc keep freed blocks of up to 31 MB for reuse. Other allocators are not affected.

    Otherwise every temporary array is paged in anew, which takes longer than the arithmetic on it.
    glibc raises its threshold to the largest block freed so far, up to 32 MB (see mallopt(3)).
    """
    bytes(31 * 2**20)
