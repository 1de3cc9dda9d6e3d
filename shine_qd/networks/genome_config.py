"""The `[ArrayGenome]` section of a neat-python config. Defaults are the thesis's appendix B.1."""

import random
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet
from pydantic import Field, model_validator

from shine_envs.checks import look_up, number
from shine_qd.networks.activations import ACTIVATION_NUMBERS, THESIS_FUNCTIONS
from shine_qd.networks.genes import CTRNN, MODES, Layout
from shine_qd.networks.mutations import Rules
from shine_qd.validation import Table

Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(gt=0, le=1e6)]

# The share of links that a severe mutation perturbs, and the share that it perturbs or redraws.
_SEVERE_RULES = {"mixed": (0.7, 0.9), "redraw": (0.0, 1.0)}


class GenomeConfig(Table, validate_default=True):
    num_inputs: int = Field(ge=1)
    num_outputs: int = Field(ge=1)
    # Zero is not written out, so that studies stored without this key keep their folders' names.
    num_hidden: int = Field(0, ge=0, le=1000, exclude_if=lambda count: count == 0)
    network: Literal["recurrent", "feed-forward", "ctrnn"] = "recurrent"
    output_activation: str = "unsigned_sigmoid"
    activations: str = "unsigned_sigmoid:1"  # name:weight, for new and mutated neurons
    twin_outputs: bool = False  # Outputs 2i and 2i + 1 start linked to themselves and each other.

    # A child gets one operator, drawn in proportion to these.
    mutate_weights_prob: Share = 0.9
    add_link_prob: Share = 0.03
    remove_link_prob: Share = 0
    add_neuron_prob: Share = 0.01
    mutate_slopes_prob: Share = 0
    mutate_activation_prob: Share = 0

    weight_power: Size = 1
    severe_prob: Share = 0.25
    severe_rule: Literal["mixed", "redraw"] = "mixed"
    source_share: Share = 1  # Of the inputs and neurons, those whose outgoing links are mutated.
    new_weight: Size = 1  # New and redrawn weights lie within this of zero.
    max_weight: Positive = 8
    recurrent_prob: Share = 0.25
    loop_prob: Share = 0.25
    slope_power: Size = 0
    min_slope: Size = 1
    max_slope: Size = 1

    # A CTRNN's biases and time constants mutate as well as, not instead of, the operator.
    trait_prob: Share = 0.3
    trait_power: Size = 0.2
    max_bias: Size = 8
    min_time_constant: Positive = 0.1
    max_time_constant: Positive = 5
    time_step: Positive = 0.01
    settle_time: Size = 1

    disjoint_coefficient: Size = 1
    weight_coefficient: Size = 0.5

    innovation_tracker: Any = Field(None, exclude=True)  # Set by neat-python; never read.
    generator: Any = Field(None, exclude=True)  # An emitter's `Random`, in place of the global one.

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        look_up("activation", self.output_activation, ACTIVATION_NUMBERS)
        if not sum(self.activation_weights.values()) or not sum(self.operator_weights):
            raise ValueError("At least one activation and one operator must have a weight above 0.")
        if self.min_slope > self.max_slope or self.min_time_constant > self.max_time_constant:
            raise ValueError("min_slope and min_time_constant must not exceed their maximums.")
        if self.twin_outputs and (self.feed_forward or self.num_outputs % 2):
            raise ValueError("twin_outputs needs loops, and an even number of outputs.")
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        for derived in ("layout", "activation_weights", "mutation_tables"):
            self.__dict__.pop(derived, None)

    @cached_property
    def layout(self) -> Layout:
        timing = (self.time_step, round(self.settle_time / self.time_step))
        mode = MODES[self.network]
        return Layout(self.num_inputs, self.num_outputs, mode, *(timing if mode == CTRNN else ()))

    @cached_property
    def activation_weights(self) -> dict[int, float]:
        pairs = (word.partition(":") for word in self.activations.replace(",", " ").split())
        return {
            look_up("activation", name, ACTIVATION_NUMBERS): number(
                f"The weight of {name}", float(weight or 1), 0, 1e6
            )
            for name, _, weight in pairs
        }

    @property
    def operator_weights(self) -> tuple[float, ...]:
        """In the order of the operators' numbers."""
        structure = (self.add_link_prob, self.remove_link_prob, self.add_neuron_prob)
        neurons = (self.mutate_slopes_prob, self.mutate_activation_prob)
        return self.mutate_weights_prob, *structure, *neurons

    @cached_property
    def mutation_tables(self) -> tuple[np.ndarray, np.ndarray, Rules]:
        """Running totals of the operators' weights and of the activations', and the other rules."""
        activations = [self.activation_weights.get(n, 0.0) for n in ACTIVATION_NUMBERS.values()]
        values = {name: getattr(self, name, None) for name in Rules._fields}
        values["severe_perturbed"], values["severe_changed"] = _SEVERE_RULES[self.severe_rule]
        values["trait_prob"] = self.trait_prob if self.network == "ctrnn" else 0
        # A whole number in place of a float would compile the kernel again.
        rules = Rules(*(kind(values[name]) for name, kind in Rules.__annotations__.items()))
        return np.cumsum(self.operator_weights, dtype=float), np.cumsum(activations), rules

    def new_seed(self) -> int:
        """For an operator that neat-python calls on one genome."""
        return (self.generator or random).getrandbits(63)

    # What `neat.nn` reads.
    @property
    def feed_forward(self) -> bool:
        return self.network == "feed-forward"

    @property
    def input_keys(self) -> list[int]:
        return [-1 - index for index in range(self.num_inputs)]

    @property
    def output_keys(self) -> list[int]:
        return list(range(self.num_outputs))

    @cached_property
    def activation_defs(self) -> ActivationFunctionSet:
        functions = ActivationFunctionSet()
        for function in THESIS_FUNCTIONS:
            functions.add(function.__name__, function)
        return functions

    @cached_property
    def aggregation_function_defs(self) -> AggregationFunctionSet:
        return AggregationFunctionSet()
