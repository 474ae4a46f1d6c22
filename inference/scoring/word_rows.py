"""The topics turned word-major, a word at a time, since new documents use few of the words."""

from collections.abc import Callable

import numpy as np


class WordRows:
    """`convert` of each word's probabilities in all the topics, worked out when first needed."""

    def __init__(self, topic_word: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> None:
        self._word_topic, self._convert = topic_word.T, convert
        example = convert(self._word_topic[:1])
        self._rows = np.empty((len(self._word_topic), example.shape[1]), example.dtype)
        self._is_ready = np.zeros(len(self._rows), bool)

    def __getitem__(self, words: np.ndarray) -> np.ndarray:
        # Threads need no lock: they would write the same values, and mark a row only afterwards.
        missing = words[~self._is_ready[words]]
        if len(missing):
            self._rows[missing] = self._convert(self._word_topic[missing])
            self._is_ready[missing] = True
        return self._rows[words]
