"""Pictures whose dark pixels are walls. A pixel is one unit."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from skimage import measure

from shine_envs.maze.forms.draft import Draft, FormError
from shine_envs.maze.geometry import MAX_WALLS

MAX_PIXELS = 4096  # Along each side.
_MAX_EDGES = 500_000  # Sides of pixels between dark and light, which take time to trace.
# Anti-aliasing spreads a thin stroke over two pixels, so that neither need be half dark.
_THIN_STROKE = 0.4
# In pixels: enough to straighten a slanting edge, too little to lose a one-pixel feature.
_STRAIGHTENING = 0.6


def read(file: Path, tolerance: float) -> Draft:
    """The outlines of the dark areas, smoothed if they may stray by a `tolerance` of a pixel."""
    darkness = _darkness(file)
    thin = ndimage.white_tophat(darkness, size=3) >= 255 * _THIN_STROKE
    solid = np.pad((darkness >= 128) | thin, 1, constant_values=True)  # So is all outside.
    too_fine = FormError(
        None, f"the picture has too much detail for {MAX_WALLS:,} walls; use plain lines and areas"
    )
    if np.diff(solid, axis=0).sum() + np.diff(solid, axis=1).sum() > _MAX_EDGES:
        raise too_fine
    walls: list[np.ndarray] = []
    for contour in measure.find_contours(solid, 0.5, fully_connected="high"):
        points = _corners(contour)
        if tolerance >= 1:
            points = measure.approximate_polygon(_without_stairs(points), _STRAIGHTENING)
        walls.extend(np.hstack([points[:-1], points[1:]]))
        if len(walls) > MAX_WALLS:
            raise too_fine
    height, width = darkness.shape
    return Draft(np.reshape(walls, (-1, 4)), bounds=[(0, width), (0, height)], outlines=True)


def _darkness(file: Path) -> np.ndarray:
    """From 0 to 255 for each pixel, as the picture looks on white paper."""
    too_large = FormError(None, f"a picture may have at most {MAX_PIXELS} x {MAX_PIXELS} pixels")
    try:
        with Image.open(file) as stored:
            if max(stored.size) > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise FormError(None, f"this is not a picture that can be read ({error})") from None
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip to 8.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    paper = Image.new("RGBA", image.size, "white")
    return 255 - np.asarray(Image.alpha_composite(paper, image.convert("RGBA")).convert("L"))


def _corners(contour: np.ndarray) -> np.ndarray:
    """The pixel corners (x, y) at which a closed contour turns, with the first again at the end.

    A contour runs through the middles of pixels' sides, as (row, column) of the padded picture.
    """
    middles = contour[:, ::-1] - 0.5
    before, after = middles[:-1], middles[1:]
    corners = np.where(before % 1 == 0, before, after)[(before != after).all(axis=1)]
    return np.vstack([corners, corners[:1]])


def _without_stairs(corners: np.ndarray) -> np.ndarray:
    """A closed outline, in which each step of one pixel has its middle in place of its corners."""
    starts, runs = corners[:-1], np.diff(corners, axis=0)
    carries_on = (np.roll(runs, 1, axis=0) * np.roll(runs, -1, axis=0)).sum(axis=1) > 0
    is_step = carries_on & (np.abs(runs).sum(axis=1) == 1)
    points = np.where(is_step[:, None], starts + runs / 2, starts)[is_step | ~np.roll(is_step, 1)]
    # Straightening keeps the first point, so that should be a true corner.
    points = np.roll(points, -points.sum(axis=1).argmin(), axis=0)
    return np.vstack([points, points[:1]])
