"""The hidden Markov topic model."""

from dataclasses import dataclass

from .markov_model import MarkovModel


@dataclass(frozen=True)
class HMTM(MarkovModel):
    """One topic a word, in a Markov chain that is each document's own (Andrews and Vigliocco 2010).

    Attributes:
        num_topics: The number of topics.
        alpha: Concentration of the first word's topic: a number, or one for each topic. Only its
            proportions matter.
        beta: Concentration of each topic's words.
        gamma: Concentration of each document's transition rows: a number, or a topic by topic
            matrix. A prior left as None is learned.
        seed_words: Names for the first topics, each with the words to build it around. See `Model`.
        seed_strength: The count that the prior adds for each seed word.

    Example:
        >>> tz.fit(tz.HMTM(10), corpus).transitions()
    """

    unit = "word"
