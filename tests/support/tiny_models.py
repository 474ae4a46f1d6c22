"""Models and topics that are small enough to enumerate."""

import numpy as np
import topiczoo as tz

TOPICS = np.array([[0.7, 0.2, 0.05, 0.05], [0.1, 0.6, 0.25, 0.05], [0.05, 0.1, 0.25, 0.6]])
GAMMA = [[0.6, 0.05, 0.1], [0.05, 0.2, 0.5], [0.3, 0.1, 0.05]]
MODELS = {
    tz.LDA: tz.LDA(3, alpha=[0.1, 0.3, 0.6]),
    tz.HTMM: tz.HTMM(3, alpha=[0.1, 0.3, 0.6], epsilon=0.6),
    tz.SBTM: tz.SBTM(3, alpha=[0.1, 0.3, 0.6], gamma=GAMMA),
}
DOCUMENT = [[0], [3, 2], [], [0], [1], [3], [0]]
