// Logistic regression. A weight counts equal rows.
real logistic_rows_lpmf(array[] int y, matrix x, vector beta, array[] int group, vector intercepts, vector weight,
                        int weighted) {
  if (weighted) {
    return dot_product(weight, log_inv_logit((2 * to_vector(y) - 1) .* linear_predictor(x, beta, group, intercepts)));
  }
  if (num_elements(intercepts) > 0) {
    return bernoulli_logit_glm_lupmf(y | x, intercepts[group], beta);
  }
  return bernoulli_logit_glm_lupmf(y | x, 0, beta);
}
