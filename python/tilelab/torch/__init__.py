"""The backend of `torch.compile(model, backend="tilelab")`, `record` to report its runs, and `estimate`."""

from ._backend import backend
from ._estimate import estimate
from ._recording import Recording, record

__all__ = ["Recording", "backend", "estimate", "record"]
