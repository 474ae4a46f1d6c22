"""New documents under the models of word order, whose words are not exchangeable."""
