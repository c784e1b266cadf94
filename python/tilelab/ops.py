"""A function for each registered operator. The build writes their types to ops.pyi."""

from ._builders import all_builders, no_such_builder

globals().update(all_builders(), __getattr__=no_such_builder)
__all__ = list(all_builders())
