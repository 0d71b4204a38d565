"""What the hint `reference` comes to for one launch."""

import dataclasses

from loopwright.blocks import Blocks, Role, power_of_two_over
from loopwright.errors import HintError
from loopwright.space import Space


def with_reference(space: Space, given: Blocks, place: str) -> Space:
    """A block that is not seen to tile its extent even at its given size keeps that size."""
    layout = space.layout
    if not given.keys() & layout.roles.keys():
        return space
    reference = {name: _starting_size(space, name, given, place) for name in layout.roles}
    kept = {}
    for name in layout.roles:
        if name not in (flaws := space.flaws(reference)):
            continue
        sizes = [given[name]] if name in given else reversed(space.sizes(name))
        size = next((s for s in sizes if name not in space.flaws({**reference, name: s})), None)
        if size is None and given.get(name) != reference[name]:
            raise untiled(place, name, flaws[name], "at the launch")
        size = reference[name] = size or reference[name]
        if name in given:
            kept[name] = Role(size, size, size, layout.roles[name].is_vector)

    def other_flaws(blocks: Blocks) -> dict[str, str]:
        if blocks == reference:
            return {}
        return {name: why for name, why in space.flaws(blocks).items() if name not in kept}

    layout = dataclasses.replace(layout, roles=layout.roles | kept)
    return dataclasses.replace(space, layout=layout, flaws=other_flaws, reference=reference)


def untiled(place: str, name: str, reason: str, remedy: str) -> HintError:
    return HintError(
        f"{place}: the kernel is right only for some sizes of {name} (with others, {reason}); "
        f"pass one {remedy}"
    )


def _starting_size(space: Space, name: str, given: Blocks, place: str) -> int:
    role, size = space.layout.roles[name], given.get(name) or space.sizes(name)[-1]
    is_axis = any(name in names for tile in space.layout.tiles for _, names in tile.axes)
    if is_axis and size != power_of_two_over(size):
        raise HintError(
            f"{place}: reference gives {name} the size {size}, which is not a power of two"
        )
    # Even the reference is wrong where it leaves out a part of this launch's extent.
    return space.sizes(name)[0] if size < role.least or role.least == role.most else size
