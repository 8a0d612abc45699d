"""What every result can do, and what every result of one fit holds."""

from dataclasses import dataclass

from ..arrays import Floats
from ..data import Comparisons
from ..errors import DataError
from ..files import FilePath, write_text
from ..fitting.estimate import Estimate, FitInfo
from ..fitting.fits import Fitter
from ..report import Section, render_fragment, render_page


class Text(str):
    """A string that shows as it prints, also as the last line of a notebook cell."""

    def __repr__(self) -> str:
        return str(self)


class Result:
    """A subclass gives `title` and `sections`. It is a dataclass, and saves its fields."""

    @property
    def title(self) -> str:
        """The heading of the report."""
        raise NotImplementedError

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report. The first section is the overview."""
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write versioned JSON that `btlasso.load` reads. It holds no rows of the data."""
        from .. import storage

        storage.write(self, path)

    def report(self, path: FilePath) -> None:
        """Write one self-contained HTML page with the findings, tables and figures."""
        write_text(path, render_page(self.title, self.sections()))

    def _repr_html_(self) -> str:
        return render_fragment(self.sections(figures=False)[:1])


@dataclass(frozen=True, eq=False, repr=False)
class Estimated(Result):
    """The records that fitting left of one fit."""

    info: FitInfo
    estimate: Estimate
    fitter: Fitter | None = None  # it holds the data, and so is never saved

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know: rows left out, thin data, unconnected items."""
        return self.info.notes

    @property
    def sampled(self) -> tuple[Floats, Floats] | None:
        """The coefficients and the spreads' variances, a row a draw, if a sampler made the fit."""
        return None

    def fitter_for(self, data: Comparisons | None, purpose: str) -> Fitter:
        """The design that was fitted, rebuilt from `data` if that is given."""
        if data is not None:
            try:
                return Fitter.again(self.info, self.estimate, data, purpose)
            except DataError as error:
                if self.info.comparisons is not None:
                    raise
                raise DataError(
                    error.message,
                    ". If this is that data, fit the model again: the release that saved the "
                    "result took weights, subjects or categories in another way",
                ) from None
        if self.fitter is None:
            raise DataError(
                f"a loaded result holds no data rows; pass the data, as in {purpose}(data=data)"
            )
        return self.fitter
