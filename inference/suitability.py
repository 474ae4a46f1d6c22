"""Whether a model, a corpus and a method go together."""

from ..common.errors import InputError, InputWarning, warn
from ..corpus.corpus import Corpus, check_order
from ..models.base import Model, order_needed_by
from ..models.hmmlda import HMMLDA
from ..models.medlda import MedLDA
from ..models.nonparametric import NonparametricModel
from ..models.phrase_model import PhraseModel
from ..models.response_model import ResponseModel, response_of, settled
from ..models.zoo import has_marks, is_built_in, needs_own_kernels, no_variant_of
from .methods import SVI, Gibbs, Method


def check_suited(model: Model, corpus: Corpus, method: Method) -> None:
    check_order(corpus, order_needed_by(model))
    if not needs_own_kernels(model):
        return
    name = type(model).__name__
    if not is_built_in(model):
        raise no_variant_of(model)
    settled(model, response_of(model, corpus))
    if isinstance(model, MedLDA) and isinstance(method, SVI):
        return
    if not isinstance(method, Gibbs):
        others = ", or give 'svi'" * isinstance(model, MedLDA)
        ways = "Gibbs sampling and SVI fit" if others else "Gibbs sampling fits"
        raise InputError(f"Only {ways} {name}. Leave out the method{others}.")
    if method.shards > 1 and (work := _whole_corpus_work(model)):
        raise InputError(
            f"{name} {work} over the whole corpus, so it cannot be split into shards. "
            "Leave them out: its chains still run side by side."
        )
    if isinstance(model, PhraseModel) and not corpus.tokens.follows().any():
        raise InputError(
            f"{name} needs words that directly follow one another, but this corpus has none. "
            "Give it running text, or keep to LDA."
        )


def _whole_corpus_work(model: Model) -> str | None:
    if isinstance(model, ResponseModel):
        return f"fits its {model._option}s"
    if isinstance(model, NonparametricModel):
        return "opens and closes topics"
    return "counts pairs of words or classes" if has_marks(model) else None


def warn_if_ill_suited(model: Model, corpus: Corpus) -> None:
    if isinstance(model, HMMLDA) and corpus.preprocess and corpus.preprocess.stop_words:
        warn(
            InputWarning(
                "HMMLDA learns syntax from stop words, but this corpus has dropped them. To keep "
                "them, give Preprocess(stop_words=None), or --stop-words none to a command."
            )
        )
