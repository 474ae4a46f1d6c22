"""The hidden Markov topic model."""

from dataclasses import dataclass

from .markov_model import MarkovModel


@dataclass(frozen=True)
class HMTM(MarkovModel):
    """One topic a word, in a Markov chain that is each document's own (Andrews and Vigliocco 2010).

    Attributes:
        alpha: Concentration of the first word's topic: a number, or one for each topic. Only its
            proportions matter.
        beta: Concentration of each topic's words.
        gamma: Concentration of each document's transition rows: a number, or a topic by topic
            matrix. A prior left as None is learned.
    """

    unit = "word"
