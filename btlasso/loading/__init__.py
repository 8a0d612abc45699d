"""Opening saved results."""

from typing import TypeAlias

from .. import storage
from ..errors import StorageError
from ..evaluation import OddsFit, Scoreboard, StackFit
from ..evaluation.forecasters import WithDraws
from ..files import FilePath
from ..results.base import Result
from ..results.bootstrap import Bootstrap
from ..results.crossval import CrossValidation
from ..results.fit import Fit
from ..results.goals import GoalFit
from ..results.path import Path
from ..results.posterior import Posterior
from ..storage.records import unpack
from . import version1, version2

Saved: TypeAlias = (
    Fit | Path | CrossValidation | Bootstrap | GoalFit | Posterior | OddsFit | Scoreboard | StackFit
)


def load(path: FilePath) -> Saved:
    """Open a result that ``result.save(path)`` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : a file of this release or an earlier one. Any other raises `StorageError`.

    Returns
    -------
    A result of the class that was saved, with the same tables, figures and predictions.

    Examples
    --------
    >>> import tempfile
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> fit = bt.Model(bt.Abilities()).fit(season)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(f"{folder}/model.json")
    ...     bt.load(f"{folder}/model.json").ranking().equals(fit.ranking())
    True
    """
    version, contents = storage.read(path)
    try:
        if version == 1:
            return version1.migrate(contents)
        if version == 2:
            version2.migrate(contents["main"])
        return unpack(contents, [Result, WithDraws, version1.FromVariances])
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise StorageError(
            f"{path} is damaged, or needs a newer release of btlasso: {error}"
        ) from None
