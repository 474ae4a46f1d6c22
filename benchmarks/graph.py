"""Draws NTSeg's graph of OHSUMED, which docs/structure.md shows."""

import topiczoo as tz

from common import command_line, load

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("image", help="where to save it")
    options = parser.parse_args()
    fit = tz.fit(tz.NTSeg(60, 20), load(options.corpora, "ohsumed"), chains=1, progress=False)
    tz.plots.upper_topics(fit).savefig(options.image, dpi=100)
