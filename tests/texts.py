"""What the tests of reading share."""

from itertools import pairwise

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
