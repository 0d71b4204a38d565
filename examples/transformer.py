"""A small transformer's forward pass as four Triton kernels, checked against PyTorch."""

import time

import torch
import triton.language as tl

import loopwright
import triton


@loopwright.heuristic_intent
@triton.jit
def embed(tokens, words, places, out, length, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    j = tl.arange(0, BLOCK)
    word = tl.load(words + tl.load(tokens + row) * width + j, j < width)
    place = tl.load(places + row % length * width + j, j < width)
    tl.store(out + row * width + j, word + place, j < width)


@loopwright.heuristic_intent
@triton.jit
def normalise(x, gain, bias, out, width, epsilon, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    live = j < width
    row = tl.load(x + tl.program_id(0) * width + j, live, 0.0)
    centred = tl.where(live, row - tl.sum(row) / width, 0.0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / width + epsilon)
    result = scaled * tl.load(gain + j, live) + tl.load(bias + j, live)
    tl.store(out + tl.program_id(0) * width + j, result, live)


@loopwright.heuristic_intent(input_size=("rows", "columns", "terms"))
@triton.jit
def project(
    x, weights, bias, residual, out, rows, columns, terms, gelu: tl.constexpr,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    i = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    j = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    sums = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, terms, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        left = tl.load(x + i * terms + k[None, :], (i < rows) & (k[None, :] < terms), 0.0)
        right = tl.load(weights + j * terms + k[:, None], (j < columns) & (k[:, None] < terms), 0.0)
        sums = tl.dot(left, right, sums)
    live = (i < rows) & (j < columns)
    sums += tl.load(bias + j, j < columns)
    if gelu:
        sums *= 0.5 + 0.5 * tl.erf(sums * 0.5**0.5)
    if residual is not None:
        sums += tl.load(residual + i * columns + j, live)
    tl.store(out + i * columns + j, sums, live)


@loopwright.heuristic_intent
@triton.jit
def attend(
    qkv, out, length, width, head_width, scale,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_D: tl.constexpr,
):  # fmt: skip
    """Causal flash attention. A row of `qkv` holds the queries, keys and values of all heads."""
    first, head, batch = tl.program_id(0) * BLOCK_M, tl.program_id(1), tl.program_id(2)
    i = first + tl.arange(0, BLOCK_M)[:, None]
    d = tl.arange(0, BLOCK_D)[None, :]
    base = qkv + batch * length * 3 * width + head * head_width + d
    live = (i < length) & (d < head_width)
    queries = tl.load(base + i * 3 * width, live, 0.0) * scale
    peak = tl.full((BLOCK_M, 1), float("-inf"), tl.float32)
    total = tl.zeros((BLOCK_M, 1), tl.float32)
    sums = tl.zeros((BLOCK_M, BLOCK_D), tl.float32)
    for start in range(0, tl.minimum(first + BLOCK_M, length), BLOCK_N):
        j = start + tl.arange(0, BLOCK_N)
        present = (j[:, None] < length) & (d < head_width)
        keys = tl.load(base + j[:, None] * 3 * width + width, present, 0.0)
        values = tl.load(base + j[:, None] * 3 * width + 2 * width, present, 0.0)
        scores = tl.where(j[None, :] <= i, tl.dot(queries, keys.T), float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        shares, decay = tl.exp(scores - new_peak), tl.exp(peak - new_peak)
        total = total * decay + tl.sum(shares, 1, keep_dims=True)
        sums = tl.dot(shares, values, sums * decay)
        peak = new_peak
    tl.store(out + (batch * length + i) * width + head * head_width + d, sums / total, live)


class Transformer(torch.nn.Module):
    def __init__(self, vocabulary: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.words = torch.nn.Embedding(vocabulary, width)
        self.places = torch.nn.Embedding(1024, width)
        options = {"activation": "gelu", "batch_first": True, "norm_first": True}
        self.layers = torch.nn.ModuleList(
            torch.nn.TransformerEncoderLayer(width, heads, 4 * width, **options)
            for _ in range(layers)
        )
        self.norm = torch.nn.LayerNorm(width)
        self.logits = torch.nn.Linear(width, vocabulary)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.words(tokens) + self.places.weight[: tokens.shape[1]]
        mask = torch.nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return self.logits(self.norm(x))


def layer_norm(norm: torch.nn.LayerNorm, x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    normalise[(len(x),)](x, norm.weight, norm.bias, out, x.shape[1], norm.eps)
    return out


def linear(
    x: torch.Tensor,
    weights: torch.Tensor,
    bias: torch.Tensor,
    residual: torch.Tensor | None = None,
    gelu: bool = False,
) -> torch.Tensor:
    rows, (columns, terms) = len(x), weights.shape
    out = torch.empty(rows, columns)
    project[
        lambda meta: (triton.cdiv(rows, meta["BLOCK_M"]), triton.cdiv(columns, meta["BLOCK_N"]))
    ](x, weights, bias, residual, out, rows, columns, terms, gelu)
    return out


def forward(model: Transformer, tokens: torch.Tensor) -> torch.Tensor:
    """What `model(tokens)` computes."""
    (batch, length), width = tokens.shape, model.words.embedding_dim
    x = torch.empty(batch * length, width)
    embed[(len(x),)](tokens, model.words.weight, model.places.weight, x, length, width)
    for layer in model.layers:
        attention, mixed = layer.self_attn, torch.empty_like(x)
        qkv = linear(layer_norm(layer.norm1, x), attention.in_proj_weight, attention.in_proj_bias)
        attend[
            lambda meta, heads=attention.num_heads: (
                triton.cdiv(length, meta["BLOCK_M"]),
                heads,
                batch,
            )
        ](qkv, mixed, length, width, attention.head_dim, attention.head_dim**-0.5)
        x = linear(mixed, attention.out_proj.weight, attention.out_proj.bias, residual=x)
        hidden = linear(
            layer_norm(layer.norm2, x), layer.linear1.weight, layer.linear1.bias, gelu=True
        )
        x = linear(hidden, layer.linear2.weight, layer.linear2.bias, residual=x)
    return linear(layer_norm(model.norm, x), model.logits.weight, model.logits.bias).view(
        batch, length, -1
    )


@torch.no_grad()
def main() -> None:
    model = Transformer(vocabulary=8000, width=512, heads=8, layers=4).eval()
    tokens = torch.randint(8000, (2, 512))
    torch.testing.assert_close(forward(model, tokens), model(tokens), rtol=1e-3, atol=1e-4)
    print("The logits agree with PyTorch's.")
    seconds = {"PyTorch": [], "Triton kernels": []}
    for _ in range(7):
        for name, run in zip(seconds, (Transformer.forward, forward), strict=True):
            start = time.perf_counter()
            run(model, tokens)
            seconds[name].append(time.perf_counter() - start)
    for name, samples in seconds.items():
        print(f"{name}: {min(samples) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
