"""Labeled LDA as users meet it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import topiczoo as tz

WORDS = [["tax", "bank"], ["army", "navy"], ["tax", "navy"], ["thanks", "regards"]]


def corpus_of(labels):
    return tz.Corpus.from_tokens([[each * 3] for each in WORDS], metadata={"label": labels})


@pytest.mark.parametrize(
    "labels",
    [
        [["money"], ("war",), {"war", "money"}, []],
        ["money", "war", "money; war", None],
        ["['money']", "['war']", "['war', 'money']", "[]"],
        ["money", "war ", "war|money", "NA"],
    ],
)
def test_every_way_of_writing_the_labels_gives_one_fit(labels, quick_fit):
    fit = quick_fit(tz.LabeledLDA(1), corpus_of(labels))
    assert fit.topic_labels[:2].tolist() == ["money", "war"]
    assert fit.inputs.tolist() == [[1, 0, 1], [0, 1, 1], [1, 1, 1], [0, 0, 1]]
    assert not (fit.document_topic.to_numpy() * (1 - fit.inputs)).any()


def test_faults_are_named(quick_fit):
    corpus = corpus_of(["money", "war", "war", ""])
    with pytest.raises(tz.InputError, match=r"no label for the ids 3\..*shared_topics=5"):
        quick_fit(tz.LabeledLDA(), corpus)
    with pytest.raises(tz.InputError, match="'war', as for the id 1"):
        quick_fit(tz.LabeledLDA(1, classes=["money"]), corpus)
    with pytest.raises(tz.InputError, match="must name a column"):
        quick_fit(tz.LabeledLDA(1, label="tags"), corpus)


@pytest.mark.slow
@pytest.mark.parametrize("shared", [0, 2])
def test_it_recovers_its_own_simulation_and_never_reads_a_test_label(shared):
    model = tz.LabeledLDA(shared, 1.0, 0.05, classes=list("abcd"), rates=[0.5, 0.3, 0.2, 0.1])
    corpus, truth = tz.simulate(model, 400, 100, 4, 10)
    chances = np.array(model.rates) / (1 if shared else 1 - np.prod(1 - np.array(model.rates)))
    tz.testing.assert_mean_is(truth["labels"] * 1.0, chances)
    fit, test = tz.fit(tz.LabeledLDA(shared), corpus[20:], progress=False), corpus[:20]
    assert np.minimum(fit.topic_word[:4], truth["topic_word"][:4]).sum(axis=1).min() > 0.85
    blind = replace(test, metadata=test.metadata[[]])
    pd.testing.assert_frame_equal(fit.transform(test), fit.transform(blind))
    assert tz.heldout(fit, test).perplexity == tz.heldout(fit, blind).perplexity
