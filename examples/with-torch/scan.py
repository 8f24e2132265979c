"""Scans a PyTorch tensor whose stream still has work queued, and checks the result.

cargo build --release -p with-torch && python with-torch/scan.py target/release/libwith_torch.so
"""

import ctypes
import importlib
import sys
from typing import Any

torch: Any = importlib.import_module("torch")

FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
library = ctypes.CDLL(sys.argv[1])
library.running_sums.argtypes = [ctypes.c_void_p, ctypes.c_ssize_t]
library.running_sums.restype = ctypes.c_void_p


def running_sums(tensor: Any) -> Any:
    """The sums, in the order of the current stream; or None if the tensor is refused."""
    # The library orders the streams itself, so the producer is told not to.
    capsule = ctypes.py_object(tensor.__dlpack__(stream=-1, max_version=(1, 0)))
    pointer = python.PyCapsule_GetPointer(capsule, FRESH)
    python.PyCapsule_SetName(capsule, USED)
    sums = library.running_sums(pointer, torch.cuda.current_stream().cuda_stream)
    if sums is None:
        return None
    return torch.from_dlpack(python.PyCapsule_New(ctypes.c_void_p(sums), FRESH, None))


def check(stream: Any) -> None:
    with torch.cuda.stream(stream):
        items = torch.ones(1 << 24, dtype=torch.int32, device="cuda").fill_(0)
        running_sums(items)  # Compiles the kernel.
        torch.cuda.synchronize()
        torch.cuda._sleep(400_000_000)
        items.fill_(1000)
        sums = running_sums(items)
        assert not stream.query(), "something waited for the stream"
        assert torch.equal(sums, items.cumsum(0))
        for wrong in [items[::2], items.float()]:
            assert running_sums(wrong) is None
    print(f"{len(sums)} sums are right, on {stream}")


if __name__ == "__main__":
    check(torch.cuda.default_stream())
    check(torch.cuda.Stream())
