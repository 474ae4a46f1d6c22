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
from topiczoo.inference.families.sampled import SampledFamily
from topiczoo.inference.family import family_of, registered
from topiczoo.models.base import Baseline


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
    assert tz.Gibbs not in family_of(type("Changed", (tz.LDA,), {})(2)).methods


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
