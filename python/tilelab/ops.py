"""A function for each registered operator. The build writes their types to ops.pyi."""

from ._builders import all_builders

globals().update(all_builders())
__all__ = list(all_builders())
