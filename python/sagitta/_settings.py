"""What to reconstruct."""

import difflib
import os
from collections.abc import Mapping
from typing import Literal, Required, TypeAlias, TypedDict

from sagitta import _core
from sagitta._errors import SettingsError

Path: TypeAlias = str | os.PathLike[str]

DETECTORS = _core.detectors
"""The names of the built-in detectors."""

FILE_SETTINGS = ("detector", "field", "menu", "mask")


class Settings(TypedDict, total=False):
    """The keywords of `find` and both `stream`s, which are the command line's options of the same names."""

    detector: Required[Path]
    """One of `DETECTORS`, or a detector file."""
    field: float | Path | None
    """Tesla along z (behind a target, y), or a map, in place of the detector's own."""
    min_pt: float
    """The softest track to look for (1 GeV)."""
    displaced: bool
    """Also look for tracks and vertices away from the beam."""
    displaced_radius: float
    """How far out they may be made (300 mm)."""
    displaced_d0: float
    """By how much they may miss the beam (100 mm)."""
    menu: Path | None
    """A trigger menu in place of the default one."""
    mask: Path | None
    """Noisy channels, as `geometry_id,channel0,channel1`; their cells are left out."""
    keep: Literal["all", "accepted", "decisions"]
    """Which events get their tracks; all get a trigger decision."""
    check: bool
    """Raise SettingsError once the events contradict the detector or the field (True). False is `--no-check`."""


def core_settings(settings: Mapping[str, object]) -> _core.Settings:
    made = _core.Settings()
    for name, value in settings.items():
        if name not in Settings.__annotations__:
            near = difflib.get_close_matches(name, Settings.__annotations__, n=1)
            raise TypeError(f"there is no setting '{name}'" + "".join(f" (did you mean '{one}'?)" for one in near))
        if value is None:
            continue
        if name in FILE_SETTINGS and hasattr(value, "keys"):
            raise SettingsError(f"{name} takes the path of a file, not a table")
        try:
            setattr(made, name, _as_typed(value) if name in FILE_SETTINGS else value)
        except TypeError:
            raise SettingsError(f"{name} cannot be {value!r}") from None
    if settings.get("detector") is None:
        raise TypeError(f"give detector=, a detector file or one of: {', '.join(DETECTORS)}")
    return made


def _as_typed(value: object) -> bytes:
    """As it would be on the command line."""
    return os.fsencode(value if isinstance(value, os.PathLike | bytes) else str(value))
