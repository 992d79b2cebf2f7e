"""Spatially smoothed MUSIC on the difference co-array (Pal and Vaidyanathan 2010).

It assumes uncorrelated sources, and finds more of them than there are sensors. The smoothed covariance is
the square of the virtual line's Toeplitz matrix, so that matrix's eigenvectors serve, ranked by magnitude.
"""

from typing import Literal, Self

from pydantic import model_validator

from doabench.estimators.apertures import SmoothingOptions, virtual
from doabench.estimators.esprit import Esprit
from doabench.estimators.estimates import Estimates
from doabench.estimators.interface import Data, Estimator, Problem, Spectrum
from doabench.estimators.music import Music
from doabench.estimators.root_music import RootMusic
from doabench.estimators.scanning import ScanOptions
from doabench.model.types import Floats


class CoarrayMusic(Estimator):
    """MUSIC, root-MUSIC or ESPRIT on the co-array of a sparse line."""

    class Options(ScanOptions):
        form: Literal["spectral", "root", "esprit"] = "spectral"

        @model_validator(mode="after")
        def _grid_is_spectral(self) -> Self:
            if self.form != "spectral" and (self.grid_deg or not self.refine):
                raise ValueError(f"the {self.form} form has no grid, so it takes neither grid_deg nor refine")
            return self

    def __init__(self, problem: Problem, options: Options) -> None:
        super().__init__(problem, options)
        line = virtual(problem)
        self._form: Estimator
        if options.form == "spectral":
            self._form = Music(problem, Music.Options(grid_deg=options.grid_deg, refine=options.refine), line)
        elif options.form == "root":
            self._form = RootMusic(problem, SmoothingOptions(), line)
        else:
            self._form = Esprit(problem, Esprit.Options(), line)

    def correlation_limit(self) -> float:
        return self._form.correlation_limit()

    def estimate(self, data: Data) -> Estimates:
        return self._form.estimate(data)

    def spectrum(self, data: Data) -> Spectrum | None:
        return self._form.spectrum(data)

    def unrefined_grid_deg(self) -> Floats | None:
        return self._form.unrefined_grid_deg()
