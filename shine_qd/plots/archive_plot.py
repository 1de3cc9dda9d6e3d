"""A plot of a SHINE archive, in the style of `ribs.visualize`."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap
from matplotlib.typing import ColorType
lazy import matplotlib.pyplot as plt

lazy from shine_qd.archives.shine import ShineArchive


def leaf_corners(leaves: Mapping[str, np.ndarray], axes: list[int]) -> np.ndarray:
    """(leaves, 4, 2): the cells as rectangles, on two measures. With one they are strips."""
    low, high = leaves["lower_bounds"], leaves["upper_bounds"]
    if low.shape[1] == 1:
        low, high = np.pad(low, ((0, 0), (0, 1))), np.pad(high, ((0, 0), (0, 1)), constant_values=1)
    (left, bottom), (right, top) = low[:, axes].T, high[:, axes].T
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    return corners.transpose(2, 0, 1)


def shine_archive_plot(
    archive: ShineArchive,
    ax: Axes | None = None,
    *,
    transpose_measures: bool = False,
    cmap: str | Colormap = "magma",
    aspect: Literal["auto", "equal"] | float = "auto",
    lw: float = 0.3,
    ec: ColorType = "black",
    vmin: float | None = None,
    vmax: float | None = None,
    cbar: Literal["auto"] | Axes | None = "auto",
    cbar_kwargs: dict[str, Any] | None = None,
    rasterized: bool = False,
    plot_representatives: bool = False,
    ms: float = 1,
) -> None:
    """Draws each leaf of a tree of one or two measures, coloured by its best objective.

    Args:
        archive: A `ShineArchive`, or one of its kin.
        ax: Where to draw; by default the current axes.
        transpose_measures: Whether to put the first measure on the y axis.
        cmap: The colour map.
        aspect: The axes' aspect ratio.
        lw: The width of the cells' edges.
        ec: Their colour.
        vmin: The objective at the low end of the colour map; by default the least.
        vmax: That at the high end; by default the greatest.
        cbar: The axes for the colour bar, "auto" for new ones, or None for no bar.
        cbar_kwargs: For `Figure.colorbar`.
        rasterized: Whether the cells are pixels even in a vector file.
        plot_representatives: Whether to mark each stored solution's measures.
        ms: The size of those marks.

    Raises:
        ValueError: If the archive has more than two measures.
    """
    if archive.measure_dim > 2:
        raise ValueError(
            f"The archive has {archive.measure_dim} measures, and this plot shows 1 or 2. "
            "Try ribs.visualize.parallel_axes_plot."
        )
    if ax is None:
        ax = plt.gca()
    leaves, axes = archive.leaves(), [1, 0] if transpose_measures else [0, 1]
    patches = PolyCollection(
        list(leaf_corners(leaves, axes)), cmap=cmap, lw=lw, ec=ec, rasterized=rasterized
    )
    patches.set_array(np.ma.masked_invalid(leaves["objective"]))
    patches.set_clim(vmin, vmax)
    ax.add_collection(patches)
    limits = np.array([*zip(archive.lower_bounds, archive.upper_bounds, strict=True), (0, 1)])[axes]
    ax.set(xlim=limits[0], ylim=limits[1], aspect=aspect)
    if plot_representatives:
        points = np.column_stack([archive.data("measures"), np.full(len(archive), 0.5)])
        ax.plot(*points[:, axes].T, ".", color="tab:cyan", ms=ms, rasterized=rasterized)
    if cbar is not None:
        place = {"cax": cbar} if isinstance(cbar, Axes) else {"ax": ax}
        ax.figure.colorbar(patches, **place, **(cbar_kwargs or {}))  # type: ignore[arg-type]
