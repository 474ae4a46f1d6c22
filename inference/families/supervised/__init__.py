"""The models of a document's time, class or number.

All six are fitted by Gibbs, with no `shards`, and a variant cannot build on them. Tokens start in
topics set aside for their class.

- TOT, NTOT: LDA's or TNG's, with each topic weighed by its Beta.
- SLDA: Any utilities, then the weights, then the topics. A token's cost does not grow with the
  classes.
- MedLDA, NgramMedLDA: The same, with each hinge as a mixture of normals over an inverse-Gaussian
  variable.
- DiscLDA: LDA's, with a prior of 0 on the other classes' topics.

MedLDA also takes `method="svi"`: the 2009 form, whose hinge is of a document's expected score. It
climbs LDA's mean-field bound less those losses, from 60 Gibbs sweeps. It predicts less well than
Gibbs, and is slower.

`tz.simulate(model, ..., num_classes=2)` adds the column to the metadata. SLDA simulates numbers
unless `kind="class"`. A hinge is no distribution, so those two models simulate words only. For TOT
and NTOT a time is uniform, and each topic is drawn given that its token emitted that time, at
`weight=1` unless you give one. The declarations of SLDA and the hinge models keep every token's
topic as a site, since the label depends on them all.
"""
