"""The shapes, colours and words of a network's drawing, for Matplotlib and for a page alike."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import neat
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from shine_qd.evaluation.evaluator import Evaluator
from shine_qd.networks.genome import ArrayGenome, Genome
from shine_qd.plots.wiring import Ends, lay_out

POSITIVE, NEGATIVE, INK = "#0072b2", "#d55e00", "#222831"
_SENSOR_FILL = "#e3e6ea"
_FILLS = ("#8dd3c7", "#ffed6f", "#bebada", "#fb9f94", "#a6cee3", "#fdb462", "#b3de69", "#fccde5")
_IDLE = 0.3  # The opacity of what cannot affect an action.
TEXT_HEIGHT = 0.36  # In the drawing's units, like every length here.
_LETTER_WIDTH = 0.6 * TEXT_HEIGHT


class Neuron(NamedTuple):
    """A sensor, a hidden neuron or an action, as it is drawn."""

    place: complex
    role: str
    name: str
    activation: str
    bias: float
    fill: str
    opacity: float


class Link(NamedTuple):
    """A link, as it is drawn."""

    curve: np.ndarray  # The four control points of a Bézier curve.
    source: str
    target: str
    weight: float
    is_feedback: bool
    colour: str
    width: float
    opacity: float


class Drawing(NamedTuple):
    """All that is needed to draw a network, with Matplotlib or on a page."""

    neurons: list[Neuron]
    links: list[Link]  # The weakest first, so that strong ones lie on top.
    fills: dict[str, str]  # The colour of each activation.
    corner: complex  # The top left.
    size: complex


def drawing_of(
    solution: Genome | ArrayLike, problem: Evaluator | neat.Config | None = None
) -> Drawing:
    """Lays a solution out. The arguments are those of `network_plot`."""
    genome = _genome_of(solution, problem)
    nodes = genome.nodes
    weights = {ends: link.weight for ends, link in genome.connections.items() if link.enabled}
    ends = sorted(weights, key=lambda pair: abs(weights[pair]))
    sensors, actions = _names(genome, problem)
    hidden = sorted(key for key in nodes if key >= len(actions))
    wiring = lay_out(len(sensors), len(actions), hidden, ends)

    roles = {-1 - index: ("sensor", name) for index, name in enumerate(sensors)}
    roles |= {key: ("hidden", str(number)) for number, key in enumerate(hidden, 1)}
    roles |= {key: ("action", name) for key, name in enumerate(actions)}
    # The actions' come first, so that they keep their colour from one solution to the next.
    activations = dict.fromkeys(nodes[key].activation for key in sorted(nodes))
    fills = dict(zip(activations, itertools.cycle(_FILLS)))
    neurons = {}
    for key, (role, name) in roles.items():
        activation, bias = (nodes[key].activation, nodes[key].bias) if key >= 0 else ("", 0.0)
        opacity = 1 if key in wiring.live else _IDLE
        fill = fills.get(activation, _SENSOR_FILL)
        neurons[key] = Neuron(wiring.places[key], role, name, activation, bias, fill, opacity)

    # A few huge weights would otherwise make all the others look alike.
    strong = float(np.quantile([abs(weight) for weight in weights.values()] or [0], 0.9)) or 1
    crowding = min(1, max(0.35, (40 / max(len(ends), 1)) ** 0.5))
    links = []
    for pair, curve in zip(ends, wiring.curves, strict=True):
        source, target, weight = neurons[pair[0]], neurons[pair[1]], weights[pair]
        strength = min(abs(weight) / strong, 1)
        links.append(
            Link(
                curve,
                source.name,
                target.name,
                weight,
                is_feedback=pair in wiring.feedback,
                colour=POSITIVE if weight >= 0 else NEGATIVE,
                width=0.018 + 0.07 * strength * crowding,
                opacity=(0.35 + 0.5 * strength) * target.opacity,
            )
        )

    places = np.array(list(wiring.places.values()))
    heights = np.concatenate([places, wiring.curves[:, 1:3].mean(axis=1)]).imag
    left, right = (0.7 + _LETTER_WIDTH * max(map(len, names)) for names in (sensors, actions))
    corner = complex(-left, heights.min() - 0.7)
    far_corner = complex(places.real.max() + right, heights.max() + 0.7)
    return Drawing(list(neurons.values()), links, fills, corner, far_corner - corner)


def _genome_of(solution: Genome | ArrayLike, problem: Evaluator | neat.Config | None) -> Genome:
    values = np.asarray(solution)
    # Some of pyribs' archives hand a genome back inside an array of no dimensions.
    if values.ndim == 0 and hasattr(values.item(), "connections"):
        return values.item()
    if values.ndim != 1 or not np.issubdtype(values.dtype, np.number):
        raise ValueError(f"Give one genome or one vector of floats, not {solution!r:.200}.")
    if not isinstance(problem, Evaluator):
        raise ValueError(
            "A vector of floats is a network only to an Evaluator: "
            "call network_plot(vector, evaluator)."
        )
    batch, layout = problem.genes(values[None])
    return ArrayGenome.from_genes(0, batch.genes(0), layout)


def _names(
    genome: Genome, problem: Evaluator | neat.Config | None
) -> tuple[Sequence[str], Sequence[str]]:
    """The names of the sensors and of the actions."""
    layout = getattr(genome, "layout", None)
    if isinstance(problem, neat.Config):
        inputs, outputs = problem.genome_config.num_inputs, problem.genome_config.num_outputs
    elif layout is not None:
        inputs, outputs = layout.inputs, layout.outputs
    else:
        inputs, outputs = _apparent_sizes(genome.nodes, list(genome.connections))
    sensors: Sequence[str] = [f"input {index}" for index in range(inputs)]
    actions: Sequence[str] = [f"output {index}" for index in range(outputs)]
    if isinstance(problem, Evaluator):
        sensors, actions = problem.sensor_names, problem.action_names
        if outputs == 1 and len(actions) == 2 and isinstance(problem.env.action_space, Discrete):
            actions = [" or ".join(actions)]  # One output can choose between two actions.
    lowest = min((source for source, _ in genome.connections), default=0)
    fits = layout is None or (layout.inputs, layout.outputs) == (len(sensors), len(actions))
    if not fits or lowest < -len(sensors) or len(actions) - 1 not in genome.nodes:
        raise ValueError(
            f"The genome is not a network of {len(sensors)} inputs and {len(actions)} outputs."
        )
    return sensors, actions


def _apparent_sizes(nodes: Mapping[int, object], links: list[Ends]) -> tuple[int, int]:
    """A stock genome does not store its sizes. Its outputs are 0, 1, ..., and are never linked."""
    inputs = max([1, *(-source for source, _ in links)])
    linked_to_lower = {max(ends) for ends in links if 0 <= min(ends) < max(ends)}
    outputs = 1
    while outputs in nodes and outputs not in linked_to_lower:
        outputs += 1
    return inputs, outputs


def caption(neuron: Neuron) -> tuple[complex, float, str]:
    """Where a neuron's name goes, its height, and whether it starts, centres or ends there."""
    if neuron.role == "hidden":
        return neuron.place, 0.8 * TEXT_HEIGHT, "middle"
    if neuron.role == "sensor":
        return neuron.place - 0.45, TEXT_HEIGHT, "end"
    return neuron.place + 0.45, TEXT_HEIGHT, "start"
