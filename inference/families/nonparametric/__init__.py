"""The models that learn the number of topics.

It is direct assignment, with the weights of the topics in use held in the state. It has no limit on
the number of topics but 10,000.

1. Two tokens are picked, four times a sweep. If they share a topic, its tokens are dealt in turn to
   two topics, and otherwise the reverse is proposed. Metropolis-Hastings accepts or refuses. NNTM,
   whose topics have bigram tables, makes no such move.
2. The finite model's kernel redraws the tokens. One slot stands for all the topics not in use, and
   a token that draws it breaks the next stick off their weight.
3. Table counts are drawn, and then the weights from `Dirichlet(tables, gamma)`. `alpha` and `gamma`
   take slice steps as often as the other priors do.

A sweep has room for at least 12 new topics, and two more for each topic of up to three tokens.
Within that room it is exact. A sweep that fills it lets the last slot stand for the rest. That
takes a chain that is still growing fast, since a settled one opens about as many topics a sweep as
it has of one token.

The exact moves split a topic that holds two themes, but seldom join two copies of one. So a chain
starts from a pilot LDA with one topic for each 200 tokens, from 8 to 100. It then runs as an HDP
for 12 stages of 8 sweeps. After each, every topic is offered to the larger one that it is most
like, and merges if the mean of a low and a high estimate of the log Bayes factor favours that.
`init=` takes any number of topics, and skips the stages.
"""
