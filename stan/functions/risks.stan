// A uniform prior on the risk over all arms, whatever the effects, given each arm's linear predictor and share.
real overall_risk_prior(vector levels, vector shares) {
  return log_sum_exp(log(shares) + 2 * log_inv_logit(levels) - levels);
}

// What multiplies a uniform prior on each arm's risk: a mixture on the risk differences, and the arms' beta shapes.
real risks_prior(vector risks, vector shapes, vector weight, vector centre, vector spread) {
  vector[rows(risks)] spreads = risks .* (1 - risks * (1 - 1e-15));
  return dot_product(shapes - 1, log(spreads)) + mixture_prior(risks[2:] - risks[1], weight, centre, spread);
}

// That prior on each arm's standardised risk.
// `rest` is each row's linear predictor without the effects and the intercept, which `levels` adds for each arm.
real standardised_risks_prior(vector levels, vector rest, vector row_weight, vector shapes, vector weight,
                              vector centre, vector spread) {
  vector[rows(levels)] risks;
  real log_jacobian = 0;
  for (arm in 1:rows(levels)) {
    vector[rows(rest)] risk = inv_logit(levels[arm] + rest);
    risks[arm] = dot_product(row_weight, risk) / sum(row_weight);
    log_jacobian += log(dot_product(row_weight, risk .* inv_logit(-levels[arm] - rest)));
  }
  return log_jacobian + risks_prior(risks, shapes, weight, centre, spread);
}
