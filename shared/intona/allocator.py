"""Keeps the C library from handing memory back to the system between one piece of work and the next."""

_WORKING_BYTES = 16 << 20


def keep_working_memory() -> None:
    """glibc keeps freed memory up to twice the largest block that it has seen freed.

    Without this it returns each row's arrays and each read of an upload, and the next pays a page fault for
    every 4 kB of them.
    """
    bytes(_WORKING_BYTES)
