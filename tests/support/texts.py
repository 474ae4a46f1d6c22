"""What the tests of reading share."""

from itertools import pairwise

import numpy as np
import topiczoo as tz

KEEP_ALL = {"min_df": 1, "stop_words": None}


def read(text, **settings):
    return tz.Corpus.from_texts([text], preprocess=tz.Preprocess(**KEEP_ALL | settings))


def nested(corpus):
    """Documents of sentences of words."""
    words = [corpus.vocabulary[word] for word in corpus.tokens.words]
    sentences = [words[a:b] for a, b in pairwise(corpus.tokens.sentence_offsets)]
    return [sentences[a:b] for a, b in pairwise(corpus.tokens.document_sentence_offsets)]


def sentence_texts(corpus):
    return [corpus.texts[0][a:b] for a, b in corpus.tokens.spans]


def prose(count, sentences=4, seed=0):
    """Texts of made-up words, of which no two share a sentence."""
    rng = np.random.default_rng(seed)
    words = np.array([a + b + c for a in "bdfgklmn" for b in ("a", "e", "o", "u") for c in ENDINGS])
    drawn = rng.choice(words, (count, sentences, 7))
    return [" ".join(f"{' '.join(each).capitalize()}." for each in text) for text in drawn]


ENDINGS = "rp", "lk", "mv", "zz", "xt", "sk", "pf", "ft"
