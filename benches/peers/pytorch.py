"""Times PyTorch for the benchmarks. `src/torch.rs` is the other side.

Its argument is the library of `support.cu`, whose generator gives both sides the same inputs.
Each line that it reads is a job, a shape, and a recipe for each input. It answers with seconds.
"""

import ctypes
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

# Not a requirement of the project's, so the type checker must not look for it.
torch: Any = importlib.import_module("torch")

# PyTorch has few operations on the wider unsigned types.
TYPES = {
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "u32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}

# Each takes its inputs, and `out`: None at first, and then what it returned.
JOBS: dict[str, Callable[..., Any]] = {
    "sum": lambda x, out: torch.sum(x, 1, dtype=x.dtype, out=out),
    "max": lambda x, out: torch.amax(x, 1, out=out),
    "argmax": lambda x, out: torch.argmax(x, 1, out=out),
    "variance": lambda x, out: torch.var(x, 1, correction=0, out=out),
    "log-sum-exp": lambda x, out: torch.logsumexp(x, 1, out=out),
    "running-sum": lambda x, out: torch.cumsum(x, 1, dtype=x.dtype, out=out),
    "softmax": lambda x, out: torch.softmax(x, 1, out=out),
    "median": lambda x, out: torch.median(x),
    "top-p": lambda x, out: sample_top_p(x),
    "multiply": lambda x, y, out: torch.mul(x, y, out=out),
}
for name, dtype in TYPES.items():
    JOBS[f"to-{name}"] = lambda x, out, dtype=dtype: (
        x.to(dtype, copy=True) if out is None else out.copy_(x)
    )


def sample_top_p(logits: Any) -> Any:
    """With the temperature and the share of `src/rows/top_k.rs`."""
    weights, order = torch.sort(torch.softmax(logits / 0.1, 1), 1, descending=True)
    sums = torch.cumsum(weights, 1)
    targets = 0.9 * torch.rand(len(logits), 1, device="cuda")
    return order.gather(1, torch.searchsorted(sums, targets))


def find_job(name: str) -> Callable[..., Any]:
    """One of `JOBS`, or `top-K` for the K largest."""
    if name in JOBS:
        return JOBS[name]
    k = int(name.removeprefix("top-"))
    return lambda x, out: torch.topk(x, k, 1, out=out)


class Call(ctypes.Structure):
    """As in `peer.cuh`."""

    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("scratch", ctypes.c_void_p),
        ("scratch_bytes", ctypes.c_size_t),
        ("arguments", ctypes.POINTER(ctypes.c_int64)),
    )


def generate(support: ctypes.CDLL, recipe: str) -> Any:
    """The input that a type's name and the arguments of its generator describe."""
    name, *numbers = recipe.split(",")
    items = torch.empty(int(numbers[0]), dtype=TYPES[name], device="cuda")
    arguments = (ctypes.c_int64 * 6)(items.data_ptr(), *map(int, numbers))
    function = support[f"generate_{name}"]
    function.restype = ctypes.c_char_p
    if problem := function(ctypes.byref(Call(None, None, 0, arguments))):
        raise RuntimeError(problem.decode())
    return items


def median_seconds(job: Callable[..., Any], inputs: list[Any]) -> float:
    """The median of about 20 ms of warm calls, each of which starts on an idle stream."""
    out = job(*inputs, out=None)
    started, stopped = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    stream = torch.cuda.current_stream()
    stream.synchronize()
    times: list[float] = []
    deadline = time.monotonic() + 0.02
    while not times or (time.monotonic() < deadline and len(times) < 101):
        started.record(stream)
        job(*inputs, out=out)
        stopped.record(stream)
        stopped.synchronize()
        times.append(started.elapsed_time(stopped) / 1e3)
    return statistics.median(times)


def answer(support: ctypes.CDLL, request: str) -> float:
    job, extents, *recipes = request.split()
    shape = [int(extent) for extent in extents.split(",")]
    inputs = [generate(support, recipe).view(shape) for recipe in recipes]
    return median_seconds(find_job(job), inputs)


def main() -> None:
    support = ctypes.CDLL(sys.argv[1])
    torch.cuda.init()
    for request in sys.stdin:
        try:
            reply = str(answer(support, request))
        except RuntimeError as error:
            reply = " ".join(str(error).split())
        torch.cuda.empty_cache()
        print(reply, flush=True)


main()
