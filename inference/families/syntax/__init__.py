"""HMM-LDA and HMTM, whose words form a Markov chain."""
