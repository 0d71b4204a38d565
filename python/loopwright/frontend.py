"""Every use of Triton's private interfaces, outside the back end's own classes.

Tested with Triton 3.6 and 3.9.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from triton._C.libtriton import ir, passes
from triton._utils import find_paths_if, get_iterable_path
from triton.compiler import ASTSource
from triton.tools.tensor_descriptor import TensorDescriptor

import triton
from loopwright import cache
from loopwright.backend.compiler import TARGET, CpuBackend
from triton.runtime import jit

_specialise_natively = jit.native_specialize_impl
_MAY_HOLD_NUMPY = (np.ndarray, np.generic, tuple)

MISSING = object()
"""Stands for an argument that a launch lacks."""


class _AsTensor:
    """What Triton asks of an array when it works out a signature."""

    def __init__(self, array: np.ndarray) -> None:
        self.dtype = array.dtype.name

    def data_ptr(self) -> int:
        return 0


def _as_triton_knows_it(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _AsTensor(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        parts = [_as_triton_knows_it(part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value


def _specialise(backend: Any, value: Any, is_const: bool, by_value: bool, align: bool) -> Any:
    kind = type(value)
    if kind is np.ndarray and not is_const:
        return _array_type(value.dtype)
    if kind is not int and isinstance(value, _MAY_HOLD_NUMPY):
        value = _as_triton_knows_it(value)
    return _specialise_natively(backend, value, is_const, by_value, False)


@functools.cache
def _array_type(dtype: np.dtype[Any]) -> Any:
    return _specialise_natively(CpuBackend, _AsTensor(np.empty(0, dtype)), False, True, False)


def accept_numpy() -> None:
    """Lets plain launches take numpy's arrays and scalars. Alignment no longer recompiles them."""
    jit.native_specialize_impl = _specialise


def expand(value: Any) -> tuple[str, object]:
    """For `_core.Arguments`: a word for an unusual argument, and the values that stand for it."""
    if value is MISSING:
        raise TypeError("is missing")
    if isinstance(value, np.generic):
        return "", value.item()
    if isinstance(value, TensorDescriptor):
        flags = [value.padding == "nan"]
        if hasattr(value, "round_f32_to_tf32"):
            flags.append(value.round_f32_to_tf32)
        sizes = (*value.shape, *value.strides)
        return f"D{value.block_shape}", (value.base, *sizes, *flags, *sizes)
    if isinstance(value, jit.TensorWrapper):
        return f"W{value.dtype}", value.base
    if isinstance(value, np.ndarray) and value.dtype.name.startswith(("bfloat", "float8")):
        return f"W{value.dtype}", value.view(f"u{value.itemsize}")
    if hasattr(value, "data_ptr") or hasattr(value, "__cuda_array_interface__"):
        raise TypeError(f"is on the device '{getattr(value, 'device', 'cuda')}', not on the CPU")
    if isinstance(value, jit.JITCallable):
        return f"J{value.cache_key}", None
    if isinstance(value, (str, triton.language.constexpr, triton.language.dtype)):
        return f"C{value!r}", None
    raise TypeError(f"is a {type(value).__name__}, which a kernel cannot take")


def passed(names: Sequence[str], types: Sequence[Any], values: Sequence[Any]) -> dict[int, str]:
    """The TTIR's parameters: the position of each in `_core.Arguments`, and its name."""

    def leaves(name: str, kind: Any, value: Any) -> Iterator[str | None]:
        if isinstance(kind, tuple):
            for index, pair in enumerate(zip(kind, value, strict=True)):
                yield from leaves(f"{name}[{index}]", *pair)
        elif isinstance(value, TensorDescriptor):
            yield from (name for _ in tuple(expand(value)[1]))  # type: ignore[arg-type]
        else:
            yield None if kind == "constexpr" else name

    flat = (leaf for row in zip(names, types, values, strict=True) for leaf in leaves(*row))
    return {position: name for position, name in enumerate(flat) if name}


def place_of(function: Any) -> str:
    """The file and the line of a kernel's `def`."""
    before = next(i for i, line in enumerate(function.raw_src) if line.lstrip().startswith("def "))
    return f"{function.fn.__code__.co_filename}:{function.starting_line_number + before}"


def place_of_any(decorated: Any) -> str:
    """The first line of a function under any decorators of Triton's."""
    while hasattr(decorated, "fn"):
        decorated = decorated.fn
    code = getattr(decorated, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(decorated)


def simplify(module: Any) -> Any:
    """Inlines helpers, and turns block pointers and descriptors into plain pointers."""
    manager = ir.pass_manager(module.context)
    passes.common.add_inliner(manager)
    if hasattr(passes.ttir, "add_rewrite_tensor_pointer"):
        passes.ttir.add_rewrite_tensor_pointer(manager)
    passes.ttir.add_rewrite_tensor_descriptor_to_pointer(manager)
    passes.common.add_canonicalizer(manager)
    passes.ttir.add_combine(manager)
    passes.common.add_cse(manager)
    passes.common.add_symbol_dce(manager)
    manager.run(module, "loopwright")
    return module


def generic_text(module: Any) -> str:
    """MLIR prints a module in generic form if it fails verification, as an attribute with no
    dialect in its name makes it."""
    module.set_attr("generic", ir.builder(module.context).get_bool_attr(True))
    return str(module)


@dataclass(frozen=True)
class Signature:
    """A kernel, with the types and the constexprs that Triton would give it for a launch."""

    function: Any
    types: dict[str, Any]
    constants: dict[tuple[int, ...], Any]

    @staticmethod
    def of(function: Any, values: Mapping[str, Any]) -> "Signature":
        known = {name: _as_triton_knows_it(value) for name, value in values.items()}
        binder = jit.create_function_from_signature(
            function.signature, function.params, CpuBackend(TARGET)
        )
        bound, specialised, _ = binder(**known)
        types = [kind for kind, _ in specialised]
        paths = find_paths_if(types, lambda _, kind: kind == "constexpr")
        constants = {path: get_iterable_path(list(bound.values()), path) for path in paths}
        return Signature(function, dict(zip(function.arg_names, types, strict=True)), constants)

    def _source(self, blocks: Mapping[str, int]) -> Any:
        paths = {(self.function.arg_names.index(name),): size for name, size in blocks.items()}
        return ASTSource(self.function, self.types, self.constants | paths)

    def identity(self, blocks: Mapping[str, int]) -> tuple[object, ...]:
        """Changes with the kernel's text, and with that of the functions that it calls."""
        return (
            triton.__version__,
            place_of(self.function),
            self._source(blocks).hash(),
            self._debug(),
        )

    def _debug(self) -> bool:
        return bool(self.function.debug or triton.knobs.runtime.debug)

    def ttir(self, blocks: Mapping[str, int]) -> str:
        path = cache.path_for(".ttir", self.identity(blocks))
        if text := cache.read(path):
            return text
        backend = CpuBackend(TARGET)
        options = backend.parse_options({"debug": self._debug()})
        context = ir.context()
        ir.load_dialects(context)
        hooks = backend.get_codegen_implementation(options)
        module = self._source(blocks).make_ir(
            TARGET, options, hooks, backend.get_module_map(), context
        )
        text = generic_text(simplify(module))
        cache.write(path, text)
        return text
