"""A declared causal ordering, and the steps in which it has absent players drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from governance.attribution.dependent.background import Indices, Mask
from governance.attribution.dependent.samplers.base import Step
from governance.attribution.players import Players
from governance.errors import InputError, suggest

UNNAMED = -1


@dataclass(frozen=True)
class Ordering:
    """Each player's stage, causes first, and whether a hidden common cause links the members of each stage."""

    stage_of_player: Indices
    confounding: tuple[bool, ...]

    @classmethod
    def flat(cls, n_players: int) -> "Ordering":
        """One unconfounded stage, in which intervening is the same as conditioning."""
        return cls(np.zeros(n_players, dtype=np.int64), (False,))

    @classmethod
    def declared(cls, players: Players, ordering: Any, confounding: Any, *, rest_confounded: bool) -> "Ordering":
        """Read a user's declaration. The players that it does not name form one last stage."""
        if not _is_list(ordering) or not len(ordering) or not all(_is_list(s) and len(s) for s in ordering):
            raise InputError(
                "This method needs `ordering`: lists of names with causes first and none empty, "
                "such as [['seniority'], ['salary']]."
            )
        flags = [False] * len(ordering) if confounding is None else confounding
        if not (_is_list(flags) and len(flags) == len(ordering) and all(isinstance(f, bool | np.bool_) for f in flags)):
            raise InputError(f"`confounding` needs true or false for each of the {len(ordering)} lists in `ordering`.")
        known = dict(zip(map(str, players.columns), players.of_column, strict=True))
        known.update({name: at for at, name in enumerate(players.names)})
        stages = np.full(len(players), UNNAMED)
        for stage, names in enumerate(ordering):
            for name in map(str, names):
                if name not in known:
                    raise InputError(
                        f"`ordering` names '{name}', which is not an input of the model or a group."
                        f"{suggest(name, known)}"
                    )
                if stages[known[name]] not in (UNNAMED, stage):
                    raise InputError(
                        f"`ordering` puts '{players.names[known[name]]}' in two lists. "
                        "Name it once; the columns of a group belong in the same list."
                    )
                stages[known[name]] = stage
        rest = (rest_confounded,) if UNNAMED in stages else ()
        return cls(np.where(stages == UNNAMED, len(ordering), stages), (*map(bool, flags), *rest))

    @property
    def stages(self) -> list[Mask]:
        return [self.stage_of_player == stage for stage in range(len(self.confounding))]

    def steps(self, present: Mask) -> list[Step]:
        """How to draw the absent players when the present ones are set by intervention (Heskes et al., 2020)."""
        steps: list[Step] = []
        for number, (stage, confounded) in enumerate(zip(self.stages, self.confounding, strict=True)):
            drawn = stage & ~present
            if not drawn.any():
                continue
            given = (self.stage_of_player < number) | (stage & present & (not confounded))
            if steps and np.array_equal(given, steps[-1].given | steps[-1].drawn):
                # By the chain rule the two steps are one joint draw, which needs one estimate instead of two.
                steps[-1] = Step(steps[-1].given, steps[-1].drawn | drawn)
            else:
                steps.append(Step(given, drawn))
        return steps

    def describe(self, players: Players) -> dict[str, Any]:
        names = [[players.names[at] for at in np.flatnonzero(stage)] for stage in self.stages]
        return {"ordering": names, "confounding": list(self.confounding)}


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str)
