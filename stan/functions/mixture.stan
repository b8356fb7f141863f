// The log density of independent effects, each with the same normal mixture. No component means a flat prior.
real mixture_prior(vector effects, vector weight, vector centre, vector spread) {
  real total = 0;
  if (num_elements(weight) > 0) {
    for (effect in effects) {
      total += log_sum_exp(log(weight ./ spread) - 0.5 * square((effect - centre) ./ spread));
    }
  }
  return total;
}
