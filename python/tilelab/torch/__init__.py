"""The backend of `torch.compile(model, backend="tilelab")`, and `record`, which reports what it ran."""

from ._backend import backend
from ._recording import Recording, record

__all__ = ["Recording", "backend", "record"]
