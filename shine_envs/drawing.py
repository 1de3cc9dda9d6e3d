"""pygame drawing that the domains share: a canvas in world units, painters, and the window."""

import functools
import itertools
import os
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

Colour = tuple[int, ...]
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
PAPER, INK, GREY = (255, 255, 255), (34, 40, 49), (205, 210, 217)
BLUE, SKY, GREEN = (0, 114, 178), (86, 180, 233), (0, 158, 115)
ORANGE, RED = (230, 159, 0), (213, 94, 0)


def faded(colour: Colour, strength: float) -> Colour:
    return tuple(round(255 + (part - 255) * strength) for part in colour)


def arc(centre: ArrayLike, radius: float, first: float, last: float) -> np.ndarray:
    """Points along a circle; angles are in turns."""
    angles = np.linspace(first, last, 4 + int(64 * abs(last - first))) * 2 * np.pi
    return np.asarray(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


@functools.cache
def _font(size: int) -> Any:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)
    return pygame.font.Font(None, size)


class Canvas:
    """Anti-aliased shapes. Places and radii are in world units; widths are in pixels."""

    def __init__(self, size: tuple[int, int], origin: ArrayLike = (0, 0), scale: float = 1) -> None:
        self.surface = pygame.Surface(size)
        self.surface.fill(PAPER)
        self.origin, self.scale = np.array(origin, float), scale

    def copy(self) -> Canvas:
        twin = Canvas((0, 0), self.origin, self.scale)
        twin.surface = self.surface.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """pygame's surfaces cannot be pickled."""
        return self.__dict__ | {"surface": pygame.surfarray.array3d(self.surface)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"surface": pygame.Surface(state["surface"].shape[:2])}
        pygame.surfarray.blit_array(self.surface, state["surface"])

    def _pixels(self, points: ArrayLike) -> Any:
        return ((np.asarray(points, float) - self.origin) * self.scale).tolist()

    def line(self, points: ArrayLike, colour: Colour, width: int = 1) -> None:
        pixels = self._pixels(points)
        if width == 1:
            pygame.draw.aalines(self.surface, colour, False, pixels)
            return
        inside = self.surface.get_rect().inflate(2 * width, 2 * width)
        for ends in itertools.pairwise(pixels):
            if not inside.collidepoint(ends[0]) or not inside.collidepoint(ends[1]):
                ends = inside.clipline(*ends)  # type: ignore[assignment]
            if ends:
                pygame.draw.aaline(self.surface, colour, *ends, width)
            if ends and width > 2:  # Round the joints.
                for end in ends:
                    pygame.draw.aacircle(self.surface, colour, end, width // 2)

    def disc(self, centre: ArrayLike, radius: float, colour: Colour, width: int = 0) -> None:
        pixels = max(round(radius * self.scale), 2)
        pygame.draw.aacircle(self.surface, colour, self._pixels(centre), pixels, width)

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        pixels = self._pixels(points)
        pygame.draw.polygon(self.surface, colour, pixels)
        pygame.draw.aalines(self.surface, colour, True, pixels)

    def text(self, words: str, centre: ArrayLike, colour: Colour = INK, size: int = 26) -> None:
        image = _font(size).render(words, True, colour)
        self.surface.blit(image, image.get_rect(center=self._pixels(centre)))


class Painter(ABC):
    """Draws one agent of a batch."""

    def __init__(self, agents: Any, index: int) -> None:
        self.agents, self.index = agents, index
        self.restart()

    def restart(self) -> None:
        """Called as an episode begins."""
        self.trail: list[Any] = []

    def track(self) -> None:
        """Called after every reset and step, whether or not a frame is drawn."""
        if "position" in (info := self.agents.info()):
            self.trail.append(info["position"][self.index].tolist())

    @abstractmethod
    def draw(self) -> Canvas: ...

    def frame(self) -> np.ndarray:
        surface = self.draw().surface
        pixels = bytearray(pygame.image.tobytes(surface, "RGB"))
        return np.frombuffer(pixels, np.uint8).reshape(surface.height, surface.width, 3)


def has_screen() -> bool:
    """Without one, SDL silently draws nowhere."""
    pygame.display.init()
    return "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in (
        "offscreen",
        "dummy",
    )


class Window:
    """Once the user has closed it, `is_open` is false and it shows nothing more."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._clock = pygame.time.Clock()
        self.is_open = True

    def show(self, canvas: Canvas, rate: float) -> None:
        if not self.is_open:
            return
        screen = pygame.display.get_surface()
        if screen is None or screen.size != canvas.surface.size:
            pygame.display.init()
            screen = pygame.display.set_mode(canvas.surface.size)
            pygame.display.set_caption(self._title)
        screen.blit(canvas.surface, (0, 0))
        pygame.display.flip()
        self._clock.tick(rate)
        if pygame.event.get(pygame.QUIT):
            self.close()

    def close(self) -> None:
        self.is_open = False
        pygame.display.quit()
