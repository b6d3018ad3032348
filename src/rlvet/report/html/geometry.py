"""Places numbers on a plot. Positions are percentages, so plots stretch and their text does not."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rlvet.core.illustrations import Curve

_LARGEST, _SMALLEST = 1e150, 1e-150  # Between these, no arithmetic here overflows.
_MARGIN = 0.04
_MOST_POINTS = 200


def _bounded(value: float) -> float:
    return max(-_LARGEST, min(_LARGEST, value))


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    whole: bool = False  # It counts steps.

    @classmethod
    def over(cls, title: str, values: Iterable[float]) -> "Axis":
        bounded = [_bounded(value) for value in values] or [0.0]
        low, high = min(bounded), max(bounded)
        is_flat = high - low <= max(_SMALLEST, 1e-6 * abs(high))
        margin = max(1.0, abs(high) / 10) if is_flat else _MARGIN * (high - low)
        return cls(title, low - margin, high + margin)

    @classmethod
    def of_steps(cls, title: str, steps: Iterable[float]) -> "Axis":
        return cls(title, 0, _bounded(max([1, *steps])), whole=True)

    def at(self, value: float) -> float:
        share = (_bounded(value) - self.low) / (self.high - self.low)
        return round(100 * max(0.0, min(1.0, share)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Two to six round values, each with its position."""
        rough = max((self.high - self.low) / 5.9, 1.0 * self.whole)
        power = 10.0 ** math.floor(math.log10(rough))
        gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        multiples = range(math.ceil(self.low / gap), math.floor(self.high / gap) + 1)
        return [(self.at(n * gap), _tick_label(n * gap, gap)) for n in multiples]


def _tick_label(value: float, gap: float) -> str:
    for suffix, unit in (("", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if gap >= unit / 2:
            return f"{value / unit:.8g}{suffix}" if suffix and value else f"{value:.8g}"
    return f"{value:,.8g}"


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    hint: str = ""
    colour: str = "plain"  # A class in the style sheet.


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    dots: Sequence[Dot]


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    dots: Sequence[Dot] = ()
    marks: Sequence[Dot] = ()  # Large, and named in the legend.
    lines: Sequence[Line] = ()


@dataclass(frozen=True)
class Sample:
    name: str
    values: Sequence[float]
    colour: str = "plain"
    remark: str = ""
    mean: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Strips:
    """Samples on one axis, a row each."""

    x: Axis
    rows: Sequence[Sample]

    @classmethod
    def of(cls, title: str, rows: Sequence[Sample]) -> "Strips":
        values = [value for row in rows for value in (*row.values, *(row.interval or ()))]
        return cls(Axis.over(title, values + [r.mean for r in rows if r.mean is not None]), rows)

    def dots(self, row: Sample) -> list[Dot]:
        """Heights follow the golden ratio, which spreads equal values evenly."""
        values = thinned(row.values)
        return [
            Dot(self.x.at(v), round(20 + 60 * (0.5 + n * 0.618) % 60)) for n, v in enumerate(values)
        ]


def thinned(values: Sequence, most: int = _MOST_POINTS) -> Sequence:
    """Keep evenly spaced items, always with the last."""
    return values[:: -(len(values) // (most + 1) + 1)][::-1]


def mean(values: Sequence[float]) -> float:
    return math.fsum(map(_bounded, values)) / len(values)


def line_plot(x_title: str, y_title: str, curves: Sequence[tuple[Curve, str]]) -> Plot | None:
    """Each curve comes with its colour."""
    curves = [(curve, colour) for curve, colour in curves if curve.steps]
    if not curves:
        return None
    x = Axis.of_steps(x_title, (step for curve, _ in curves for step in curve.steps))
    y = Axis.over(y_title, (value for curve, _ in curves for value in curve.values))
    lines = []
    for curve, colour in curves:
        points = zip(thinned(curve.steps), thinned(curve.values), strict=True)
        lines.append(Line(curve.name, colour, [Dot(x.at(s), y.at(v)) for s, v in points]))
    return Plot(x, y, lines=lines)
