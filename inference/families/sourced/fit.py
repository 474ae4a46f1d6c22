"""What a fit says about where its words come from."""

import pandas as pd

from ....models.sourced import BACKGROUND, SOURCES
from ...gibbs.sources import SHARES
from ...results.fit import Fit, NotOffered


class SourcedFit(Fit):
    """The fit of LDA, HTMM or SBTM with `background=True`, `repeats=True` or both.

    In its shares of topics, a repeat counts toward the topic of the word that it repeats, and a
    word from the background toward none.

    Topics are chosen as in the plain model. Take a token with topic `z` that has `i` tokens before
    it in its document.

    1. With probability `r = repeat_rate * i / (i + repeat_delay)`, it repeats one of those tokens,
       chosen uniformly.
    2. If not, with probability `background_rate[z]`, it comes from `background ~
       Dirichlet(background_beta + seeds)`, which all documents share.
    3. If not, it comes from its topic.

    - `background_rate`. Meaning: A number, or one for each topic, since a table of figures has
      fewer common words than a speech. By default: Learned, from Beta(1, 1).
    - `background_beta`. Meaning: The concentration of the background's words. By default: 0.1.
      `None` learns it, from Gamma(1, 1).
    - `repeat_rate`. Meaning: The probability of a repeat, far into a document. By default: Learned,
      from Beta(1, 1).
    - `repeat_delay`. Meaning: The number of tokens after which a repeat has half that probability.
      By default: Learned, from Gamma(1, 0.02).
    - `beta`. Meaning: The concentration of each topic's words. By default: Learned, from Uniform(0,
      0.15).

    The two concentrations are held down on purpose. Learned freely from a few hundred documents,
    one of them grows until its distributions are flat. That predicts rare words a little better,
    and leaves the topics meaningless. A fixed rate lies strictly between 0 and 1.

    The background's seeds. The likelihood can hardly tell whether a common word belongs to the
    background or to every topic, so the prior settles it. A short pilot, with at most 20 topics and
    always the same random seed, counts the topics that have each word among their top ten. A word
    that at least three have gets `uses * (share of those topics - 0.2)` counts in the background's
    prior. All of these are scaled down to at most `background_strength` (0.02) of the corpus's
    tokens, and `background_strength=0` turns them off. So the prior depends on the training text,
    but never on held-out text.

    The start. Repeats explain most uses of a document's key terms. Topics that are built up from
    single words then tend to follow the wording of sentences, such as methods or results, and not
    their subjects. So each chain starts from clusters of passages, and tries no pilot. The seeded
    words start in the background.

    - Shares of topics leave out the background. In `document_topic`, `topic_shares` and
      `transform`, a word from the background counts toward no topic, and a repeat toward the topic
      of the word that it repeats. Each row still adds up to 1.
    - Under `lda+`, `transitions()` are between neighbouring words that came from topics.
    - `topic_word`, and so the bars of pyLDAvis, are of the words that the topics themselves give. A
      probability is lower than the plain model's for words that come in bursts.
    - Held-out perplexity is of the same tokens as any other model's, each predicted from those
      before it. Much of the gain is from the repeats, and does not show that the topics are better.
      On a small corpus it is larger still, since only a repeat can predict a word that training
      lacks. To judge the chain of sentences, compare `sbtm+` with `lda+`.
    - In coloured text, a word from the background is grey and italic, and a repeat is underlined.
    - The traces add `background_share` and `repeat_share`.

    - Repeats need the order of words. A bag of words can have `tz.LDA(20, background=True)`.
    - Gibbs, SVI and NUTS fit these models, and EM does not. Seed words, shards and `resume` work.
      `tz.log_likelihood` does not, since it takes only topics.
    - Under about 100 documents, repeats leave little evidence for the topics. Read the plain
      model's beside them.
    - A sweep weighs every topic for every word, so past about 100 topics it falls further behind
      the plain models' sparse sweeps.
    - A word that is the very subject of many topics, such as "mln" in financial news, still leads
      them.
    """

    @property
    def background(self) -> pd.Series:
        """The background's probability of each word, in the order of the vocabulary."""
        if BACKGROUND not in self.estimate.parameters:
            raise NotOffered(f"{self.model} has no background. Fit it with background=True.")
        words = pd.Index(self.vocabulary, name="word")
        return pd.Series(self.estimate.parameters[BACKGROUND], words, name=BACKGROUND, copy=True)

    @property
    def sources(self) -> pd.Series:
        """The expected share of the corpus's tokens from a topic, the background and a repeat."""
        shares = self.estimate.parameters[SHARES].sum(0)
        return pd.Series(shares, pd.Index(SOURCES, name="source"), name="share")

    def _other_words(self, n: int) -> str | None:
        shares, parts = self.sources, []
        if BACKGROUND in self.estimate.parameters:
            words = ", ".join(self.background.nlargest(n).index)
            parts.append(f"{shares['background']:.0%} come from the background ({words})")
        if "repeat_rate" in self.estimate.parameters:
            parts.append(f"{shares['repeat']:.0%} repeat an earlier word of their document")
        return f"Of all tokens, {', and '.join(parts)}."
