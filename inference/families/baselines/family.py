"""`fit` for a baseline."""

from typing import Any

from ....common.checks import listing
from ....common.errors import InputError
from ....corpus.corpus import Corpus
from ....models.base import Baseline
from ....models.baselines import LSA, PLSA
from ...methods import EM, resolve_method
from .lsa import LSAFit, fit_lsa
from .plsa import USUAL_METHOD, PLSAFit, fit_plsa
from ...results.baseline import BaselineFit

FITS: dict[str, type[BaselineFit]] = {"LSA": LSAFit, "PLSA": PLSAFit}


def fit_baseline(
    model: Baseline, corpus: Corpus, method: Any, options: dict[str, Any], seed: int, progress: bool
) -> BaselineFit:
    if isinstance(model, LSA):
        if given := [*["method"] * (method is not None), *options]:
            raise InputError(f"LSA is one SVD, with no method to set. Leave out {listing(given)}.")
        return fit_lsa(model, corpus, seed)
    assert isinstance(model, PLSA)
    if not isinstance(resolve_method(method or "em", {}), EM):
        raise InputError("Only EM fits PLSA. Leave out the method.")
    method = resolve_method(method or USUAL_METHOD, options)
    return fit_plsa(model, corpus, method, seed, progress)
