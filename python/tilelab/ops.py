"""A function for each registered operator. ops.pyi has their types."""

from ._builders import all_builders

globals().update(all_builders())
__all__ = list(all_builders())
