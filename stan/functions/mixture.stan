// The log density of contrasts with one control. They share one component of a normal mixture, within which any two
// are correlated by a half, so that the arms are exchangeable. No component means a flat prior.
real mixture_prior(vector effects, vector weight, vector centre, vector spread) {
  if (rows(weight) == 0) {
    return 0;
  }
  vector[rows(weight)] terms = log(weight) - rows(effects) * log(spread);
  for (c in 1:rows(weight)) {
    vector[rows(effects)] away = (effects - centre[c]) / spread[c];
    terms[c] += square(sum(away)) / (rows(effects) + 1) - dot_self(away);
  }
  return log_sum_exp(terms);
}
