"""Checking the options of `GaussianProcess`."""

from typing import Any

import numpy as np

from playfit.aim.gp.kernels import KERNELS, Kernel
from playfit.aim.gp.objective import Fixed
from playfit.errors import InputError, counted, listing

_SMALLEST, _LARGEST = 1e-50, 1e50


def kernels(name: str) -> list[Kernel]:
    """The kernels to choose among."""
    if name == "auto":
        return list(KERNELS.values())
    if not isinstance(name, str) or name not in KERNELS:
        raise InputError(f"There is no kernel {name!r}. Choose from {listing([*KERNELS, 'auto'])}.")
    return [KERNELS[name]]


def fixed(width: int, length_scale: Any, signal_sd: Any, noise_sd: Any, shared: bool) -> Fixed:
    if length_scale is not None:
        scales = [number("length_scale", one, _SMALLEST) for one in np.ravel(length_scale)]
        if len(scales) not in {1, width}:
            raise InputError(
                f"length_scale has {counted(len(scales), 'value')} for {counted(width, 'input')}. "
                "Give one for each, or one for all."
            )
        length_scale = np.resize(scales, width)
    return Fixed(
        length_scale,
        None if signal_sd is None else number("signal_sd", signal_sd, _SMALLEST),
        None if noise_sd is None else number("noise_sd", noise_sd, 0),
        shared,
    )


def number(name: str, value: Any, least: float = -_LARGEST) -> float:
    if (
        not isinstance(value, int | float | np.integer | np.floating)
        or not least <= value <= _LARGEST
    ):
        kind = "finite" if least < 0 else "positive" if least else "non-negative"
        raise InputError(f"{name} must be a {kind} number, not {value}.")
    return float(value)
