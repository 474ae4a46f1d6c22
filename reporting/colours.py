"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
LINE_COLOURS = (*COLOURS[:-1], "#000000")  # a yellow line would be lost on white
GREY = "#777777"
