"""Moves NumPy arrays and torch tensors in and out. This module never imports torch itself."""

import sys
from typing import Any

import ml_dtypes
import numpy as np

from . import _core

_FLOATS = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


def dtype_name(dtype: Any) -> str:
    """tilelab's name for a tilelab, NumPy or torch dtype."""
    is_numpy = isinstance(dtype, np.dtype | type)
    return _core.dtype_name(np.dtype(dtype).name if is_numpy else str(dtype))


def is_torch(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def to_tensor(array: Any) -> _core.Tensor:
    if is_torch(array):
        torch = sys.modules["torch"]
        # A view of one element counts as contiguous with any stride, so only a fresh tensor is sure to be flat.
        flat = torch.empty(array.numel(), dtype=array.dtype, device="cpu")
        flat.view(array.shape).copy_(array.detach())
        return _core.Tensor(
            flat.view(torch.uint8) if array.numel() else np.empty(0, np.uint8),
            list(array.shape),
            dtype_name(array.dtype),
        )
    array = np.asarray(array)
    name = dtype_name(array.dtype)
    flat = np.ascontiguousarray(array, array.dtype.newbyteorder("=") if not array.dtype.isnative else None)
    return _core.Tensor(flat.reshape(-1).view(np.uint8), list(array.shape), name)


def from_tensor(tensor: _core.Tensor, as_torch: bool) -> Any:
    name = _FLOATS.get(tensor.dtype, tensor.dtype)
    if not as_torch:
        return tensor.bytes().view(ml_dtypes.bfloat16 if name == "bfloat16" else name).reshape(tensor.shape)
    torch = sys.modules["torch"]
    if 0 in tensor.shape:
        return torch.empty(tensor.shape, dtype=getattr(torch, name))
    return torch.from_dlpack(tensor.bytes()).view(getattr(torch, name)).reshape(tensor.shape)
