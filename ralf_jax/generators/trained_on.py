"""What a model was trained on, and so what it may be told.

A network reads only the part of a condition that one of its tasks has. The masks still enforce all of it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from ralf_jax.generators.reading_order import reading_order
from ralf_jax.layout.conditions import PAPER_TASKS, TASKS, UNKNOWN, Condition, decoding_order
from ralf_jax.layout.relations import COVERS, KINDS

_NEEDS = {
    "labels": "a list of elements",
    "sizes": "a size for every element",
    "completion": "a box for the first element",
    "refinement": "a rough box (near) for every element",
    "relations": "a list of elements",
}
_NONE = -1  # in place of an index into PAPER_TASKS


@dataclass(frozen=True)
class TrainedOn:
    tasks: tuple[str, ...] = TASKS
    paper_order: bool = False  # top to bottom, with no importance, no lengths and no underlay tied to a text
    saw_lengths: bool = True
    listed_neighbours: bool = False  # the published lists, and not a search by its own embedder

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> "TrainedOn":
        """Version 0.1.0 recorded only the order. Such a model is taken to know all that goes with that."""
        paper = manifest["paper_order"]
        tasks = manifest.get("tasks", PAPER_TASKS if paper else TASKS)
        return cls(
            tuple(tasks),
            paper,
            manifest.get("saw_lengths", not paper),
            manifest.get("listed_neighbours", False),
        )

    def after(self, start: "TrainedOn") -> "TrainedOn":
        """For a model that was fine-tuned from another, whose lessons are of no use in another order."""
        if start.paper_order != self.paper_order:
            return self
        tasks = tuple(name for name in TASKS if name in self.tasks or name in start.tasks)
        return replace(self, tasks=tasks, saw_lengths=self.saw_lengths or start.saw_lengths)

    def knows(self, task: str) -> bool:
        return task in self.tasks or "mixed" in self.tasks

    def order(self, condition: Condition, labels: Sequence[str]) -> list[int]:
        """The order to decode one condition's elements in. It lists them most important first."""
        names = [labels[label] for label in condition.labels if label != UNKNOWN]
        if self.paper_order:
            return reading_order(names, condition)
        return decoding_order(names, condition.has_box.tolist(), [True] * len(names))

    def refusal(self, condition: Condition) -> str | None:
        """Why the model cannot take one condition, if it cannot."""
        if self.knows("unconstrained") or self.takes(condition):
            return None
        needs = " or ".join(dict.fromkeys(_NEEDS[name] for name in self.tasks))
        return f"the model was trained only on the task {' and '.join(self.tasks)}, and needs {needs}"

    def takes(self, condition: Condition) -> Bool[Array, "..."]:
        """Whether a condition holds all that one of the model's tasks is given."""
        return (self.task(condition) != _NONE) | self.knows("unconstrained")

    def told(self, condition: Condition) -> Condition:
        """Conditions without what the network never saw."""
        if self.paper_order or not self.saw_lengths:
            condition = condition._replace(lengths=np.zeros(condition.lengths.shape, np.float32))
        if self.paper_order:
            condition = condition._replace(
                importance=np.full(condition.importance.shape, UNKNOWN, np.int32),
                relations=condition.relations & (np.arange(len(KINDS)) != COVERS),
            )
        return condition if "mixed" in self.tasks else self._as_task(condition)

    def task(self, condition: Condition) -> Int[Array, "..."]:
        """Of the model's tasks that a condition can pose, the one that tells most, as in PAPER_TASKS."""
        listed, closed = condition.labels != UNKNOWN, ~condition.add_more
        some = listed.any(-1)
        related = condition.relations[..., :COVERS].any((-1, -2, -3)) | (condition.regions != UNKNOWN).any(-1)
        lists = [
            ("refinement", some & (condition.has_rough | condition.has_box | ~listed).all(-1)),
            ("sizes", some & (condition.has_size | ~listed).all(-1)),
            ("relations", related),
            ("labels", some),
            ("relations", some),
        ]
        # Those tasks never add an element, so they come last for a condition that allows it.
        ranked = [(name, fits & closed) for name, fits in lists]
        ranked += [("completion", condition.has_box[..., 0]), ("unconstrained", np.ones(some.shape, bool))]
        known = [(name, fits) for name, fits in ranked + lists if self.knows(name)]
        return jnp.select([fits for _, fits in known], [PAPER_TASKS.index(name) for name, _ in known], _NONE)

    def _as_task(self, condition: Condition) -> Condition:
        given: Any = jax.tree.map(jnp.asarray, condition)
        task = self.task(given)[..., None]
        is_ = {name: task == index for index, name in enumerate(PAPER_TASKS)}
        pins = given.has_box.cumprod(-1).astype(bool)  # those that lead
        if self.paper_order:
            pins &= np.arange(pins.shape[-1]) == 0
        has_box, adds = pins & is_["completion"], is_["completion"] | is_["unconstrained"]
        listed = (given.labels != UNKNOWN) & (has_box | ~adds)
        has_size, has_rough = has_box | (listed & is_["sizes"]), listed & is_["refinement"]
        rough = jnp.where(given.has_box[..., None], given.boxes, given.rough)
        pairs = (listed[..., :, None] & listed[..., None, :])[..., None]
        kinds = is_["relations"][..., None, None] | (np.arange(len(KINDS)) == COVERS)
        return given._replace(
            labels=jnp.where(listed, given.labels, UNKNOWN),
            boxes=jnp.where(jnp.stack([has_box, has_box, has_size, has_size], -1), given.boxes, 0),
            has_size=has_size,
            has_box=has_box,
            rough=jnp.where(has_rough[..., None], rough, 0),
            has_rough=has_rough,
            importance=jnp.where(listed, given.importance, UNKNOWN),
            lengths=jnp.where(listed, given.lengths, 0),
            relations=given.relations & pairs & kinds,
            regions=jnp.where(is_["relations"], given.regions, UNKNOWN),
            add_more=adds[..., 0],
        )
