"""The models whose topics go together, under upper topics or by correlation.

Topics start from a pilot LDA, and upper topics as clusters of the pilot's topics that share
documents. LDSeg's pilot takes each sentence as a document, and merges away a surplus of topics.
From the usual pilot, half its chains join two planted topics that share an upper topic, and the log
joint may even rank such a chain first.

In LDSeg and NTSeg, a step draws a document's upper topics and redraws together, by forward
filtering, under a `tau` and a rate drawn for the purpose. Each segment is then offered every upper
topic, with `tau` summed out. The words follow, by LDA's kernel or PDLDA's. GDLDA draws a topic by a
pass along the sticks.
"""
