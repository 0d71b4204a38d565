"""The arguments of a launch, by the names of its kernel's parameters."""

from collections.abc import Callable, Container
from typing import Any

from loopwright import frontend


class LeftOut:
    """Stands for a block parameter that a launch leaves out."""


def make_binder(function: Any, tuned: Container[str] = ()) -> Callable[..., Any]:
    """A function with the kernel's parameters, which is many times faster than `Signature.bind`.

    It returns all the values by name, those that are not constexpr, a key for the others, and the
    launch's options.
    """
    defaults = dict.fromkeys(function.arg_names, frontend.MISSING)
    for parameter in function.params:
        if parameter.is_constexpr and (not parameter.has_default or parameter.name in tuned):
            defaults[parameter.name] = LeftOut
        elif parameter.has_default:
            defaults[parameter.name] = parameter.default
    names = function.arg_names
    constexprs = [parameter.name for parameter in function.params if parameter.is_constexpr]
    # 1, 1.0 and True are equal as keys, but not as constexprs.
    header = "".join(f"{name}=_lw_defaults[{name!r}], " for name in names)
    text = f"""def bind({header}**_lw_options):
    return (
        {{{"".join(f"{name!r}: {name}, " for name in names)}}},
        ({"".join(f"{name}, " for name in names if name not in constexprs)}),
        ({"".join(f"{name}, {name}.__class__, " for name in constexprs)}),
        _lw_options,
    )"""
    scope: dict[str, Any] = {"_lw_defaults": defaults}
    exec(text, scope)
    scope["bind"].__qualname__ = function.__name__
    return scope["bind"]  # type: ignore[no-any-return]
