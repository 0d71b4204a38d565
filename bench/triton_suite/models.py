"""Model-sized shapes beside PyTorch and the BLAS."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from bench.table import Table
from bench.triton_suite.cases import Case, in_turn, wall_timer


def _rope(x: Any, cos: Any, sin: Any, *_: Any) -> Any:
    front, back = x.chunk(2, dim=-1)
    cos, sin = cos[:, None, None, :], sin[:, None, None, :]
    return torch.cat([front * cos - back * sin, front * sin + back * cos], dim=-1)


def _embedding(ids: Any, table: Any, y: Any, dy: Any, gradient: Any, *_: Any) -> Any:
    gradient.index_add_(0, ids, dy)
    return functional.embedding(ids, table)


# Each takes the kernel's arguments, and returns its first result.
PEERS: dict[str, Callable[..., Any]] = {
    "matmul": lambda a, b, *_: a @ b,
    "softmax": lambda x, *_: torch.softmax(x, 1),
    "conv2d": lambda x, w, *_: functional.conv2d(x, w, padding=1),
    "layernorm": lambda x, gain, bias, *_: functional.layer_norm(x, x.shape[1:], gain, bias),
    "dropout": lambda x, *_: functional.dropout(x, 0.25),
    "rope": _rope,
    "attention": lambda q, k, v, *_: functional.scaled_dot_product_attention(
        q, k, v, is_causal=True
    ),
    "embedding": _embedding,
    "rmsnorm": lambda x, gain, *_: functional.rms_norm(x, x.shape[1:], gain, 1e-6),
}


def _measure(table: Table, case: Case, rounds: int) -> None:
    kernel = case.tuned()
    tensors = [torch.from_numpy(arg) if isinstance(arg, np.ndarray) else arg for arg in case.args]
    first = min(case.expected)
    eager, compiled = PEERS[case.name], torch.compile(PEERS[case.name])
    for who, peer in (("eager", eager), ("torch.compile", compiled)):
        result = peer(*tensors).numpy()
        if case.name != "dropout":  # PyTorch draws other numbers.
            case.check(who, {first: result})

    def allocating() -> None:
        """PyTorch allocates its result, and pays for the pages."""
        result = torch.empty_like(tensors[first])
        kernel[case.grid](*tensors[:first], result, *tensors[first + 1 :], **case.constants)

    timers = {
        "eager": wall_timer(lambda: eager(*tensors)),
        "torch.compile": wall_timer(lambda: compiled(*tensors)),
        "Loopwright": wall_timer(allocating),
        "into an old array": wall_timer(lambda: case.launch(kernel)),
    }
    samples = in_turn(timers, rounds)
    table.samples[case.title] = samples
    best = min(*samples["eager"], *samples["torch.compile"])
    table.rows[case.title] = {
        f"{who} ms": 1000 * min(samples[who]) for who in ("eager", "torch.compile")
    }
    table.rows[case.title] |= {
        who: best / min(samples[who]) for who in ("Loopwright", "into an old array")
    }
    table.rows[case.title]["configuration"] = " ".join(map(str, kernel.best_config.values()))


def measure_models(rounds: int, names: list[str]) -> Table:
    table = Table(
        "Model-sized shapes, as a multiple of the speed of the better of eager and torch.compile"
    )
    for name in names:
        case = Case(name, -1)
        with table.attempt(case.title):
            _measure(table, case, rounds)
    table.summarise_speedups(["Loopwright", "into an old array"])
    return table
