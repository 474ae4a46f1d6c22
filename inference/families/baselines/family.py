"""LSA and PLSA, which have no chains and give no probability to a new document."""

from abc import ABC, abstractmethod
from typing import Any

from ....common.checks import listing
from ....common.errors import InputError, TheOption
from ....corpus.corpus import Corpus
from ....models.baselines import LSA, PLSA
from ...family import BaseFamily, Running, register
from ...methods import EM, resolve_method
from ...results.baseline import BaselineFit
from .lsa import LSAFit, fit_lsa
from .plsa import USUAL_METHOD, PLSAFit, fit_plsa


class BaselineFamily[M](BaseFamily[M], ABC):
    is_generative = False

    @abstractmethod
    def fit(
        self, corpus: Corpus, method: Any, options: dict[str, Any], running: Running
    ) -> BaselineFit: ...


@register(LSA)
class LSAFamily(BaselineFamily[LSA]):
    fit_class, usual_method = LSAFit, None

    def fit(self, corpus: Corpus, method: Any, options: dict[str, Any], running: Running) -> LSAFit:
        if given := [*["method"] * (method is not None), *options]:
            raise InputError(f"LSA is one SVD, with no method to set. Leave out {listing(given)}.")
        return fit_lsa(self.model, corpus, running.seed)


@register(PLSA)
class PLSAFamily(BaselineFamily[PLSA]):
    fit_class, usual_method = PLSAFit, USUAL_METHOD

    def fit(
        self, corpus: Corpus, method: Any, options: dict[str, Any], running: Running
    ) -> PLSAFit:
        if not isinstance(resolve_method(method or "em", {}), EM):
            raise InputError("Only EM fits PLSA. Leave out ", TheOption("method"), ".")
        method = resolve_method(method or USUAL_METHOD, options)
        return fit_plsa(self.model, corpus, method, running.seed, running.progress)
