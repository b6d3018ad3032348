"""A progress bar, shown only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rlvet.report.text import open_console


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, int], None] | None]:
    """Yield a function of what is going on, the share done and the steps; or None."""
    console = open_console(stderr=True)
    if not console.file.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.fields[steps]:,} steps, {task.description}", markup=False)
    with Progress(
        BarColumn(24), TimeElapsedColumn(), label, console=console, transient=True
    ) as bar:
        task = bar.add_task("starting", total=1.001, steps=0)
        yield lambda doing, share, steps: bar.update(
            task, description=doing, completed=share, steps=steps
        )
