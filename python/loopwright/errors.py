"""What the package raises. Each message starts with a file and a line of the kernel."""


class KernelError(Exception):
    """A kernel cannot be compiled, or cannot run on these arguments."""


class HintError(KernelError, ValueError):
    """A hint is wrong, or one is needed."""


class OutOfBoundsError(KernelError, IndexError):
    """With LOOPWRIGHT_CHECK=1: a load or a store lies outside its array."""
