"""Triton's side of a compilation. It ends at TTIR; the launcher takes that on."""

import dataclasses
from collections.abc import Callable
from types import ModuleType
from typing import Any

from triton.backends.compiler import BaseBackend, GPUTarget

TARGET = GPUTarget("cpu", "native", 1)


@dataclasses.dataclass(frozen=True)
class CpuOptions:
    """What a launch may pass beside the kernel's arguments, and what Triton's front end reads."""

    vec_size: int = 0
    thread_count: int = 0
    debug: bool = False
    enable_fp_fusion: bool = True
    sanitize_overflow: bool = False
    arch: str = "native"
    backend_name: str = "cpu"
    warp_size: int = 1
    supported_fp8_dtypes: tuple[str, ...] = ("fp8e5", "fp8e4nv")
    deprecated_fp8_dot_operand_dtypes: tuple[str, ...] = ()
    default_dot_input_precision: str = "ieee"
    allowed_dot_input_precisions: tuple[str, ...] = ("ieee", "tf32", "tf32x3", "bf16x3", "bf16x6")
    max_num_imprecise_acc_default: int = 0

    # Settings for GPUs. They are accepted, and change nothing.
    num_warps: int = 1
    num_ctas: int = 1
    num_stages: int = 1
    maxnreg: None = None
    launch_cooperative_grid: bool = False
    launch_pdl: bool = False
    extern_libs: None = None
    ir_override: None = None
    instrumentation_mode: str = ""
    fpsan_homomorphic_casts: bool = False
    waves_per_eu: int = 0
    matrix_instr_nonkdim: int = 0
    kpack: int = 1

    def hash(self) -> str:
        return repr(self)


class CpuBackend(BaseBackend):  # type: ignore[misc]
    binary_ext = "generic"

    @staticmethod
    def supports_target(target: GPUTarget) -> bool:
        return bool(target == TARGET)

    def hash(self) -> str:
        return "loopwright-2"

    def parse_options(self, options: dict[str, Any]) -> CpuOptions:
        heeded = ("vec_size", "thread_count", "debug")
        given = {name: options[name] for name in heeded if options.get(name)}
        return CpuOptions(**given, enable_fp_fusion=bool(options.get("enable_fp_fusion", True)))

    def add_stages(self, stages: dict[str, Any], options: CpuOptions, language: object) -> None:
        from loopwright import frontend

        def finish(module: Any, metadata: dict[str, Any]) -> bytes:
            # People divide by the shared memory that a kernel takes.
            metadata.update(name=module.get_entry_func_name(), shared=1)
            return frontend.generic_text(module).encode()

        stages["ttir"] = lambda module, metadata: frontend.simplify(module)
        stages[self.binary_ext] = finish

    def load_dialects(self, context: object) -> None:
        """TTIR needs none beside Triton's own."""

    def get_module_map(self) -> dict[str, ModuleType]:
        from triton.language.extra.cuda import libdevice

        return {"triton.language.extra.libdevice": libdevice}

    def get_codegen_implementation(self, options: CpuOptions) -> dict[str, Callable[..., object]]:
        return {"min_dot_size": lambda left, right: (1, 1, 1)}

    def pack_metadata(self, metadata: object) -> tuple[()]:
        return ()
