// Binomial arms, control first, whose effects are log risk ratios, with a uniform prior on the control risk.
// As `a` runs over all numbers, that risk covers the values that keep every arm's risk under 1.
real log_binomial(vector events, vector others, vector effects, real a) {
  vector[rows(events)] log_ratios = append_row(0, effects);
  vector[rows(events)] log_risks = log_ratios - log_sum_exp(-a, max(log_ratios));
  real log_jacobian = 2 * log_risks[1] - a;
  return dot_product(events, log_risks) + dot_product(others, log1m_exp(log_risks)) + log_jacobian;
}
