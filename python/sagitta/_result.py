"""What was found in one event."""

import numpy as np
from numpy.typing import NDArray

from sagitta import _core
from sagitta._errors import EventError


class Result:
    """One event's tables, as structured arrays with the columns of the CSV files. What is not measured is NaN.

    If the event failed, `error` says why and every other attribute raises EventError.
    """

    __slots__ = ("_answer",)

    def __init__(self, answer: "_core.Answer") -> None:
        self._answer = answer

    @property
    def error(self) -> str | None:
        return self._answer if isinstance(self._answer, str) else None

    @property
    def tracks(self) -> NDArray[np.void]:
        """`track_id,hits,chi2,ndf,pt,q_over_pt,phi,eta,d0,z0`, their errors, `vertex_id` and any `t`; by falling pT."""
        return self._found()[0]

    @property
    def assignment(self) -> NDArray[np.void]:
        """`hit_id,track_id`. A hit that two tracks share has two rows."""
        return self._found()[1]

    @property
    def vertices(self) -> NDArray[np.void]:
        """`vertex_id,kind,x,y,z,tracks,chi2` and more; the primary ones come first."""
        return self._found()[2]

    @property
    def clusters(self) -> NDArray[np.void] | None:
        """`hit_id,geometry_id,local0,local1,x,y,z,cells`, whose ids the assignment uses. None unless it was cells."""
        return self._found()[10]

    @property
    def trigger(self) -> dict[str, bool]:
        """Whether each line of the menu fired."""
        lines, fired = self._found()[3:5]
        return {line: bool(fired >> bit & 1) for bit, line in enumerate(lines)}

    @property
    def kept(self) -> bool:
        """False if `keep` has left the tables empty."""
        return self._found()[5]

    @property
    def saturated(self) -> bool:
        """Whether the event is too dense or noisy to trust."""
        return self._found()[6]

    @property
    def hits_outside(self) -> int:
        """The hits that lie on no layer and were left out."""
        return self._found()[7]

    @property
    def hits_repeated(self) -> int:
        """The hits that lie at the very point of another, and start no track of their own."""
        return self._found()[8]

    @property
    def hits_noisy(self) -> int:
        """The hits that were left out with a noisy module."""
        return self._found()[9]

    def __repr__(self) -> str:
        if self.error is not None:
            return f"<sagitta.Result: failed: {self.error}>"
        remark = ", saturated" if self.saturated else ""
        return f"<sagitta.Result: {len(self.tracks)} tracks, {len(self.vertices)} vertices{remark}>"

    def _found(self) -> "_core.Found":
        if isinstance(self._answer, str):
            raise EventError(self._answer)
        return self._answer
