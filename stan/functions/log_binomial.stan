// The log risks of arms, control first, whose effects are log risk ratios.
// As `a` runs over all numbers, they cover the values that keep every risk under 1.
vector log_risks(vector effects, real a) {
  vector[rows(effects) + 1] log_ratios = append_row(0, effects);
  return log_ratios - log_sum_exp(-a, max(log_ratios));
}

// Given the effects, the largest risk u has the density c + 2(1 - c)u, where c is the overall risk over u.
// This is the log of that density times u.
real level_prior(vector log_risk, vector shares) {
  real overall = dot_product(shares, exp(log_risk));
  real largest = exp(max(log_risk));
  return log(overall + 2 * largest * (largest - overall));
}

// Binomial arms, with that prior.
real log_binomial(vector events, vector others, vector shares, vector log_risk, real a) {
  real log_prior = level_prior(log_risk, shares) + log_risk[1] - a;
  return dot_product(events, log_risk) + dot_product(others, log1m_exp(log_risk)) + log_prior;
}

// What makes that a prior on each arm's risk.
real log_risks_prior(vector log_risk, vector shares, vector shapes, vector weight, vector centre, vector spread) {
  return sum(log_risk) - level_prior(log_risk, shares) + risks_prior(exp(log_risk), shapes, weight, centre, spread);
}
