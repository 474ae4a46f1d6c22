"""LDA, HTMM and SBTM.

`n[k,v]` counts word v in topic k and `n[k]` is its total. All counts leave out what is being
redrawn.

LDA. `p(k) ~ (alpha[k] + n[d,k]) (beta + n[k,w]) / (V beta + n[k])`.

Sentences. With `r[i]` the earlier copies of word i in its sentence, `emit(k) = ∏ (beta + n[k,w[i]]
+ r[i]) / (V beta + n[k] + i)`.

SBTM. With `a` the previous topic, `b` the next, and `g` the document's other transitions, `p(k) ~
emit(k) into(k) out(k)`:

  into(k) = gamma[a,k] + g[a,k]                 or alpha[k] for a first sentence
  out(k)  = (gamma[k,b] + g[k,b] + [a=k=b]) / (Σ gamma[k] + Σ g[k] + [a=k])     or 1 for a last one

The published conditional miscounts when neighbouring topics coincide. The bracketed terms mend
that.

HTMM. A sentence's topic, its redraw flag and the next sentence's flag are drawn as one block,
because one at a time they mix badly. Only redrawn sentences count toward `theta`. A first sentence
always draws, and does not count toward `epsilon`.

A learned `epsilon` is conjugate, and `beta` takes a slice step. For `alpha` and `gamma`, auxiliary
table counts make each row's proportions Dirichlet, and its total takes a slice step.

Where topics seldom change within a document, HTMM's redraw flags and SBTM's table counts pin their
priors down, and the usual updates creep. So when under a fifth of the steps change topic, `epsilon`
moves together with its flags and `alpha`'s total, and each row of `gamma` has its total redrawn
with the tables summed out. On planted documents of one topic each, every trace then has an R-hat of
at most 1.05 after 1,400 sweeps of four chains. The slow tests check that.

On AP at K=20, these gain no perplexity at equal time: redrawing a run of sentences or one topic of
a document as a block, a split-merge move, tempering, annealing `beta`, and a longer pilot.
"""
