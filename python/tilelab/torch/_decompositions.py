"""Decomposes ATen ops into ops that have a translation, by PyTorch's own rules where they match eager mode."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch._prims_common import suggest_memory_format

from ._aten import TRANSLATIONS, aten

_BATCH_NORMS = [
    aten._native_batch_norm_legit,
    aten._native_batch_norm_legit_functional,
    aten._native_batch_norm_legit_no_training,
    aten.native_batch_norm,
]
_PAST_THE_CORE = [
    *_BATCH_NORMS,
    aten._log_softmax,
    aten.leaky_relu,
    aten.native_batch_norm_backward,
    aten.native_group_norm,
    aten.native_group_norm_backward,
    aten.native_layer_norm_backward,
]


def _in_memory_format(rule: Callable[..., Any], x: torch.Tensor, *arguments: Any) -> Any:
    """Applies `rule` as eager kernels do: the result is channels_last if `x` is, and otherwise contiguous."""
    results = rule(x, *arguments)
    first, *rest = results if isinstance(results, tuple) else [results]
    first = first.contiguous(memory_format=suggest_memory_format(x))
    return (first, *rest) if rest else first


def _roll(x: torch.Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> torch.Tensor:
    if not x.numel():
        return x.clone()
    if not dims:
        return _roll(x.reshape(-1), shifts, [0]).view(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        start = -shift % x.shape[dim]
        x = torch.cat([x.narrow(dim, start, x.shape[dim] - start), x.narrow(dim, 0, start)], dim)
    return x


def _attention_backward(
    gradient: torch.Tensor,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    out: torch.Tensor,
    logsumexp: torch.Tensor,
    dropout_p: float,
    is_causal: bool,
    *,
    attn_mask: torch.Tensor | None = None,
    scale: float | None = None,
) -> tuple[torch.Tensor, ...]:
    """Attention's gradients in five products. The scores are recomputed, so the forward op needs no logsumexp."""
    scale = query.shape[-1] ** -0.5 if scale is None else scale
    sharing = query.shape[1] // key.shape[1]
    keys, values = (x.repeat_interleave(sharing, 1) if sharing > 1 else x for x in (key, value))
    scores = (query @ keys.mT).float() * scale
    if attn_mask is not None:
        scores = scores + attn_mask
    if is_causal:
        rows, columns = (torch.arange(length, dtype=torch.float32) for length in scores.shape[-2:])
        scores = scores.masked_fill(rows[:, None] < columns, -torch.inf)
    weights = scores.softmax(-1)
    if attn_mask is not None:  # a query that sees no key gives zeros
        weights = weights.masked_fill(scores.amax(-1, keepdim=True) == -torch.inf, 0)
    centred = (gradient @ values.mT).float() - (gradient.float() * out.float()).sum(-1, keepdim=True)
    by_scores = (weights * centred * scale).to(query.dtype)
    shared = by_scores.mT @ query, weights.to(query.dtype).mT @ gradient
    summed = (torch.unflatten(x, 1, (-1, sharing)).sum(2) if sharing > 1 else x for x in shared)
    # The kernel stores its results with the heads inside the sequence.
    return tuple(x.transpose(1, 2).contiguous().transpose(1, 2) for x in (by_scores @ keys, *summed))


@cache
def decompositions() -> dict[Any, Any]:
    rules: dict[Any, Any] = {**core_aten_decompositions(), **get_decompositions(_PAST_THE_CORE)}
    for op, rule in get_decompositions([*_BATCH_NORMS, aten.channel_shuffle.default]).items():
        rules[op] = partial(_in_memory_format, rule)
    rules[aten.roll.default] = _roll
    rules[aten._scaled_dot_product_flash_attention_for_cpu_backward.default] = _attention_backward
    # A rule for a random op would draw other numbers from the same seed.
    return {
        op: rule
        for op, rule in rules.items()
        if op not in TRANSLATIONS and torch.Tag.nondeterministic_seeded not in op.tags
    }
