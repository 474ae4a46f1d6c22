"""Other libraries' topics for quality.py and replication.py, from our tokens on one thread."""

import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import topiczoo as tz

SWEEPS = tz.Gibbs().sweeps
_MODELS, _PASSES = 4, 5  # for EnsembleLda, which then takes about as long as our default fit
_ENCODER, _MOST_PIECES = "Xenova/all-MiniLM-L6-v2", 256  # sentence-transformers' model, as ONNX


class Found(NamedTuple):
    topic_word: np.ndarray | None  # any weights, over the corpus's vocabulary
    shares: np.ndarray  # (training documents, topics), or any weights
    perplexity: float | None = None


def documents_of(corpus: tz.Corpus) -> list[list[str]]:
    words = np.array(corpus.vocabulary, object)[corpus.tokens.words]
    return [list(words[first:end]) for first, end in pairwise(corpus.tokens.document_token_offsets)]


def tomotopy_lda(corpus: tz.Corpus, num_topics: int, seed: int) -> Found:
    import tomotopy

    model = tomotopy.LDAModel(k=num_topics, seed=seed)
    for words in documents_of(corpus):
        model.add_doc(words)
    model.train(SWEEPS, workers=1)
    topics = pd.DataFrame(map(model.get_topic_word_dist, range(num_topics)))
    topics = topics.set_axis(list(model.used_vocabs), axis=1)
    shares = np.array([each.get_topic_dist() for each in model.docs])
    return Found(topics.reindex(columns=corpus.vocabulary, fill_value=0).to_numpy(), shares)


def mallet_lda(corpus: tz.Corpus, num_topics: int, seed: int) -> Found:
    """With the learning of priors that its manual advises."""
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"{n} x {' '.join(words)}\n" for n, words in enumerate(documents_of(corpus)))
        Path(folder, "text").write_text("".join(lines))
        for command in (
            "import-file --input text --output data --keep-sequence --token-regex [a-z]+",
            f"train-topics --input data --num-topics {num_topics} --num-iterations {SWEEPS} "
            f"--optimize-interval 10 --optimize-burn-in 100 --random-seed {seed + 1} "
            "--output-doc-topics shares --topic-word-weights-file weights",
        ):
            subprocess.run(
                ["mallet", *command.split()], cwd=folder, check=True, capture_output=True
            )
        shares, weights = (
            pd.read_table(Path(folder, name), header=None, keep_default_na=False)
            for name in ("shares", "weights")
        )
    topics = weights.pivot(index=0, columns=1, values=2)
    topics = topics.reindex(columns=corpus.vocabulary, fill_value=0)
    return Found(topics.to_numpy(), shares.iloc[:, 2 : 2 + num_topics].to_numpy())


def ensemble_lda(corpus: tz.Corpus, num_topics: int, seed: int) -> Found:
    """It keeps only the topics that its models share, so it may give fewer, or none."""
    from gensim.corpora import Dictionary
    from gensim.models import EnsembleLda

    documents = documents_of(corpus)
    words = Dictionary(documents)
    bags = list(map(words.doc2bow, documents))
    model = EnsembleLda(
        "lda",
        _MODELS,
        corpus=bags,
        id2word=words,
        num_topics=num_topics,
        passes=_PASSES,
        random_state=seed,
    )
    if not len(topics := model.get_topics()):
        return Found(None, np.zeros((len(corpus), 0)))
    table = pd.DataFrame(topics, columns=[words[each] for each in range(len(words))])
    table = table.reindex(columns=corpus.vocabulary, fill_value=0)
    return Found(table.to_numpy(), model.inference(bags)[0])


def nmf(corpus: tz.Corpus, num_topics: int, seed: int) -> Found:
    """On TF-IDF, as scikit-learn's example of topics has it."""
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfTransformer

    model = NMF(num_topics, init="nndsvda", max_iter=500, random_state=seed)
    counts = corpus.tokens.counts(len(corpus.vocabulary))
    weights = model.fit_transform(TfidfTransformer().fit_transform(counts))
    return Found(model.components_, weights * model.components_.sum(1))


def minilm_clusters(corpus: tz.Corpus, num_topics: int, seed: int, cache: Path) -> Found:
    """It reads the raw text, and has no words of its own."""
    from sklearn.cluster import KMeans

    path = cache / f"minilm-{corpus.fingerprint[:16]}.npy"
    if not path.exists():
        np.save(path, _encoded(corpus.texts))
    clusters = KMeans(num_topics, n_init=1, random_state=seed).fit_predict(np.load(path))
    return Found(None, np.eye(num_topics)[clusters])


def _encoded(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_ENCODER, "tokenizer.json"))
    tokenizer.enable_truncation(_MOST_PIECES)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(hf_hub_download(_ENCODER, "onnx/model.onnx"), options)

    def vector(text: str) -> np.ndarray:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = network.run(None, inputs)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    return np.array(list(map(vector, texts)))
