// Negative binomial regression with variance mu + mu^2 / theta, where kappa = theta^-1/2.
real negative_binomial_rows_lpmf(array[] int y, matrix x, vector beta, array[] int group, vector intercepts,
                                 vector weight, int weighted, vector log_exposure, real log_kappa) {
  // Capped in the Poisson limit, beyond which differences of log gamma functions are lost to rounding.
  real theta = inv(exp(2 * log_kappa) + 1e-6);
  if (weighted) {
    vector[rows(x)] eta = linear_predictor(x, beta, group, intercepts) + log_exposure;
    real total = 0;
    for (i in 1:rows(x)) {
      total += weight[i] * neg_binomial_2_log_lupmf(y[i] | eta[i], theta);
    }
    return total;
  }
  if (num_elements(intercepts) > 0) {
    return neg_binomial_2_log_glm_lupmf(y | x, log_exposure + intercepts[group], beta, theta);
  }
  return neg_binomial_2_log_glm_lupmf(y | x, log_exposure, beta, theta);
}

// A half-normal(0, 1) prior on kappa, with the Jacobian of its logarithm.
real dispersion_prior(real log_kappa) {
  return log_kappa - exp(2 * log_kappa) / 2;
}
