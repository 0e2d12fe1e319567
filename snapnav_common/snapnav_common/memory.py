"""Giving freed memory back to the system."""

import ctypes

_LIBC = ctypes.CDLL(None)


def trim_heap() -> None:
    """glibc keeps the large buffers of loading a model or a route once they are freed, and grows by them each time."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
