"""Calls a port on a PyTorch tensor's memory, with no copy and no binding code to compile.

Usage: python3 from_pytorch.py build/libstages.so
"""

import ctypes
import sys

import torch


class Stages:
    """The library that `avx2cuda build stages.c` makes."""

    def __init__(self, path: str) -> None:
        self._smooth = ctypes.CDLL(path).smooth_cuda_async
        pointer = ctypes.c_void_p
        self._smooth.argtypes = [pointer, pointer, ctypes.c_size_t, pointer]
        self._smooth.restype = ctypes.c_int

    def smooth(self, signal: torch.Tensor) -> torch.Tensor:
        """Enqueues the port on PyTorch's current stream, like one of its own operations."""
        if not (signal.is_cuda and signal.dtype == torch.float32 and signal.is_contiguous()):
            raise ValueError("smooth takes a contiguous float32 tensor on the GPU")
        result = torch.empty_like(signal)
        with torch.cuda.device(signal.device):
            stream = torch.cuda.current_stream().cuda_stream
            status = self._smooth(signal.data_ptr(), result.data_ptr(), signal.numel(), stream)
        if status != 0:
            raise RuntimeError(f"smooth_cuda_async failed with status {status}")
        return result


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    stages = Stages(sys.argv[1])
    with torch.cuda.stream(torch.cuda.Stream()):
        signal = torch.randn(10_000_003, device="cuda")
        expected = signal.clone()
        expected[1:-1] = (signal[:-2] + signal[2:]) * 0.25 + signal[1:-1] * 0.5
        same = torch.equal(stages.smooth(signal), expected)
    print("The port and PyTorch", "agree." if same else "DIFFER.")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
