"""From fits to what they say: effects, probabilities, Bayes factors and sensitivity to the prior."""
