"""The look `cards`: a Bayesian network, with a card for each variable and arrows between them."""
