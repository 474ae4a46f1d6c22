"""A family is added from outside, and shared code asks no model which it is."""

import ast
import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
import topiczoo as tz
from scipy.special import gammaln, softmax
from support.outside_family import OneTopic
from support.paths import ROOT
from support.reference import corpus_of
from topiczoo.inference import family
from topiczoo.inference.arrays import ArraySpec
from topiczoo.inference.families.core.family import MixtureFamily
from topiczoo.inference.families.sampled import SampledFamily
from topiczoo.inference.family import family_of, registered
from topiczoo.inference.gibbs.factors import Known
from topiczoo.inference.gibbs.state import DrawSummary, Sampler
from topiczoo.models.base import Baseline
from topiczoo.models.priors import KEEP_OR_REDRAW, BetaPrior, Prior


def test_the_outside_sampler_matches_enumeration():
    documents, balance, beta = [[0, 0, 1], [1], [0, 1]], np.array([0.4, 1.3]), 0.6

    def log_joint(topics):
        counts = np.zeros((2, 2))
        for topic, words in zip(topics, documents, strict=True):
            np.add.at(counts[topic], words, 1)
        words = gammaln(counts + beta).sum() - gammaln(counts.sum(1) + 2 * beta).sum()
        return words + gammaln(np.bincount(topics, minlength=2) + balance).sum()

    states = np.array(list(itertools.product(range(2), repeat=3)))
    model, corpus = OneTopic(2, balance, beta), corpus_of([[words] for words in documents])
    fit = tz.fit(model, corpus, chains=1, draws=2000, thin=1, keep_assignments=True, progress=False)
    draws = fit.idata["posterior"]["z"].to_numpy()[0][:, [0, 3, 4]]
    is_state = (draws[:, None] == states).all(2)
    tz.testing.assert_mean_is(
        tz.testing.batch_means(is_state), softmax(list(map(log_joint, states)))
    )


def test_the_outside_family_has_its_own_fit_and_checks(texts, quick_fit, tmp_path):
    fit = tz.load(quick_fit(OneTopic(3), tz.Corpus.from_texts(texts)).save(tmp_path / "fit.nc"))
    assert fit.cluster_sizes().sum() == len(texts)
    assert tz.annotate(fit, texts[0]).words["topic"].nunique() == 1
    parameters = fit.estimate.parameters | {"shares": np.ones(3)}
    with pytest.raises(tz.InputError, match="its shares does not match"):
        replace(fit, chains=(replace(fit.estimate, parameters=parameters),)).transform(texts)
    with pytest.raises(tz.InputError, match="cannot be split into shards"):
        quick_fit(OneTopic(3), tz.Corpus.from_texts(texts), shards=2)


def test_nothing_falls_back_for_a_model_that_is_not_known(texts):
    @dataclass(frozen=True)
    class Stranger(Baseline):
        pass

    class Unfinished(SampledFamily):
        pass

    with pytest.raises(tz.InputError, match="No family is registered for Stranger"):
        tz.fit(Stranger(2), tz.Corpus.from_texts(texts))
    with pytest.raises(TypeError, match="predictor"):
        Unfinished(tz.LDA(2))
    assert type(family_of(type("Changed", (tz.LDA,), {})(2))).__name__ == "VariantFamily"


def test_a_fit_offers_only_what_applies_to_it(texts, quick_fit):
    fit = quick_fit(tz.LDA(2), tz.Corpus.from_texts(texts))
    assert not {"top_phrases", "syntax_classes", "upper_topics", "predict"} & set(dir(fit))
    with pytest.raises(AttributeError, match=r"LDA has no syntax_classes\. Fit HMMLDA"):
        fit.syntax_classes()


def test_shared_code_names_no_particular_model():
    """It may build on LDA, which every pilot is, and on LSA, which readability uses."""
    modules = {each.model.__module__ for each in registered().values()}
    particular = {name.rpartition(".")[2] for name in modules} - {"lda", "baselines"}
    particular |= {"phrase_model", "response_model", "two_level", "markov_model"}
    found = set()
    for folder in ("inference", "analysis", "evaluation", "reporting", "api"):
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                package, _, module = (getattr(node, "module", None) or "").partition(".")
                if package == "models" and module in particular and "families" not in file.parts:
                    found.add((file.name, module))
    assert found == {("em.py", "htmm")}  # EM is that model's own method


class FlagSampler(Sampler):
    """It moves nothing, and flags every other token as having no topic."""

    def first_arrays(self):
        return {"flag": np.arange(self.text.num_steps) % 2 == 0}

    def topical(self, state):
        return state.arrays["flag"]

    def trials(self, state):
        return {"rate": (1, 1)}

    def sweep(self, state, key):
        assert state.counts.lists is None


@pytest.fixture
def flagged(monkeypatch, texts, quick_fit):
    """Fits a model of words whose sampler is a `FlagSampler` with these methods changed."""

    @dataclass(frozen=True)
    class Flagged(tz.LDA):
        rate: float | None = Prior(BetaPrior(1, 1), 0.5).field()

    class FlagFamily(MixtureFamily):
        @property
        def state_arrays(self):
            return {"flag": ArraySpec(np.bool_, ("step",))}

    def fit(size=2, rate=None, shards=1, **methods):
        FlagFamily.sampler = type("Changed", (FlagSampler,), methods)
        model, corpus = Flagged(size, rate=rate), tz.Corpus.from_texts(texts)
        return quick_fit(model, corpus, chains=1, warmup=2, draws=2, shards=shards)

    monkeypatch.setitem(family._BY_MODEL, (Flagged, False), FlagFamily)
    return fit


def test_a_plain_sampler_gets_its_arrays_and_a_row_for_each_word(flagged):
    estimate = flagged(100, shards=2).estimate
    assert estimate.step_counts.sum() < estimate.position.arrays["flag"].sum()


def test_one_shard_never_stands_for_the_corpus(flagged, monkeypatch, texts, quick_fit):
    def read(self, state):
        return DrawSummary({}, {"checksum": float(self.text.words @ np.arange(len(state.topics)))})

    assert "checksum" in flagged(read=read).estimate.traces
    with pytest.raises(tz.InputError, match="gives its own checksum"):
        flagged(read=read, shards=2)
    monkeypatch.setattr(type(family_of(OneTopic(2))), "whole_corpus_work", None)
    with pytest.raises(tz.InputError, match="cannot be split into shards"):
        quick_fit(OneTopic(2), tz.Corpus.from_texts(texts), shards=2)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"rate": 5}, "must lie between"),
        ({"trials": lambda *_: {}}, "It is in none"),
        ({"factors": lambda *_: (Known(0.0, ("beta",)),)}, "words and factors"),
        ({"trials": lambda *_: {"alpha": (1, 1)}, "urns": lambda *_: {}}, "needs a BetaPrior"),
    ],
)
def test_a_prior_is_never_learned_from_part_of_its_evidence(flagged, methods, message):
    with pytest.raises(tz.InputError, match=message):
        flagged(**methods)


def test_the_checks_never_draw_a_shared_site_from_its_prior(texts, quick_fit):
    corpus = tz.Corpus.from_texts(texts)
    estimate = quick_fit(OneTopic(2), corpus, chains=1, warmup=0, draws=1).estimate
    kept = {name: value for name, value in estimate.parameters.items() if name != "shares"}
    estimate = replace(estimate, parameters=kept)
    with pytest.raises(tz.InputError, match="no value for the site 'shares'"):
        next(family_of(OneTopic(2)).replicas(estimate, corpus.tokens, np.random.default_rng(0)))


def test_specs_priors_and_names_of_ones_own():
    @dataclass(frozen=True)
    class Listed(tz.HTMM):
        zeta: float | None = KEEP_OR_REDRAW.field()
        prior_names = ("alpha",)

    first = Listed(2)._first_priors(Listed.prior_names, surplus=3)
    assert {name: value.shape for name, value in first.items()} == {"alpha": (5,), "zeta": (2,)}
    spec = ArraySpec(np.int64, (2,), least=1)
    assert spec.describes(np.array([1, 2]))
    assert not spec.describes(np.array([0, 2]))
    with pytest.raises(tz.InputError, match="has its own LDA"):
        family.register(type("LDA", (tz.LDA,), {}))(MixtureFamily)
