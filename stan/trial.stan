// One program for every outcome type. Priors are data, so none needs a recompile.
functions {
  #include functions/coordinates.stan
  #include functions/mixture.stan
  #include functions/risks.stan
  #include functions/logistic.stan
  #include functions/log_binomial.stan
  #include functions/negative_binomial.stan
  #include functions/proportional_odds.stan
  #include functions/linear.stan
  #include functions/cox.stan
}
data {
  // 1 logistic, 2 log binomial, 3 negative binomial, 4 proportional odds, 5 linear, 6 Cox.
  // A family leaves the data of the others empty.
  int<lower=1, upper=6> family;
  int<lower=0> n_effects;
  int<lower=0> n_fixed; // the effects come first among these
  int<lower=0> n_groups;
  int<lower=0> n_extra;

  real<lower=0, upper=1> power; // of the likelihood, under 1 where the model would overstate what the data tell

  int<lower=0> n_rows;
  matrix[n_rows, n_rows > 0 ? n_fixed : 0] x;
  array[n_groups > 0 || family == 4 ? n_rows : 0] int<lower=1> group; // which intercept each row has
  array[family == 6 ? 0 : n_rows] int<lower=0> y;
  vector<lower=0>[family == 6 ? 0 : n_rows] weight;
  vector[family == 3 ? n_rows : 0] log_exposure;
  vector<lower=0>[family == 4 ? n_extra - 1 : 0] level_size;
  array[family == 4] int<lower=1, upper=n_extra> middle_cut;

  vector<lower=0>[family == 2 ? n_effects + 1 : 0] arm_events;
  vector<lower=0>[family == 2 ? n_effects + 1 : 0] arm_others;
  vector<lower=0>[family == 2 ? n_effects + 1 : 0] arm_shares; // of the participants

  int<lower=0> n_patterns;
  int<lower=0> n_visits;
  int<lower=0> n_columns;
  array[n_patterns] matrix[n_columns, n_columns] products;
  matrix<lower=0, upper=1>[n_patterns, n_visits] observed;
  vector<lower=0>[n_patterns] pattern_size;
  array[n_patterns] int<lower=1> pattern_spread; // which SDs each pattern has
  array[n_patterns] int<lower=1> pattern_correlation; // and which correlation
  matrix[n_patterns > 0 ? n_groups : 0, n_patterns] group_sizes;
  matrix[n_patterns > 0 ? n_groups : 0, n_patterns * n_columns] group_sums;
  int<lower=0> n_spreads; // the arms, or 1 where they share their SDs' parameters
  matrix[n_patterns, n_visits] sd_offsets;
  vector[n_visits] loadings;
  vector[family == 5 ? n_extra : 0] extra_mean;
  vector<lower=0>[family == 5 ? n_extra : 0] extra_sd;

  int<lower=0> n_events;
  array[n_events] int<lower=1, upper=n_rows> event_row;
  array[n_events] int<lower=0, upper=n_rows> with_ties;
  array[n_events] int<lower=0, upper=n_rows> without_ties;
  vector<lower=0, upper=1>[n_events] through;

  // The prior on each effect, or on each risk difference. With no component it is flat.
  int<lower=0, upper=(family <= 2)> on_risks;
  vector<lower=0>[n_effects + 1] risk_shapes; // with `on_risks`, of the beta prior on each arm's risk
  int<lower=0> n_components;
  vector<lower=0>[n_components] prior_weight;
  vector[n_components] prior_mean;
  vector<lower=0>[n_components] prior_sd;

  matrix[n_effects + 1, n_effects + 1] arm_levels; // from the effects and the intercept to each arm's linear predictor
  vector<lower=0>[family == 1 || family == 3 ? n_effects + 1 : 0] overall_shares;
  real overall_offset;
  vector<lower=0>[n_fixed + n_groups] nuisance_precision;
  real<lower=0> nuisance_sd;
  int<lower=0> n_varying;
  array[n_varying] int<lower=1, upper=n_fixed + n_groups> varying;
  real<lower=0> scale_prior;

  // Coordinates in which the posterior is close to standard normal. They change no result.
  matrix[n_fixed + n_groups + n_extra, n_fixed + n_groups + n_extra] basis;
  vector[n_fixed + n_groups + n_extra] centre;
  vector<lower=0>[n_fixed + n_groups + n_extra] fixed_precision;
  vector<lower=0>[n_fixed + n_groups + n_extra] varying_precision;
  real scale_centre;
  real<lower=0> scale_spread;
}
transformed data {
  int n_coefficients = n_fixed + n_groups;
  int n_all = n_coefficients + n_extra;
  int weighted = num_elements(weight) > 0 && (min(weight) != 1 || max(weight) != 1);
}
parameters {
  vector[n_all + (n_varying > 0)] z;
}
model {
  vector[n_all] theta;
  if (n_varying > 0) {
    // Only its size matters, so the sampler passes through an SD of 0 instead of meeting a wall there.
    real scale = hypot(scale_centre + scale_spread * z[n_all + 1], 1e-6);
    vector[n_all] precision = fixed_precision + varying_precision / square(scale);
    theta = from_coordinates(z[1:n_all], basis, centre, precision);
    target += -0.5 * sum(log(precision));
    target += normal_lupdf(theta[varying] | 0, scale) + normal_lupdf(scale | 0, scale_prior);
  } else {
    theta = basis * (centre + z);
  }
  vector[n_fixed] beta = head(theta, n_fixed);
  vector[n_groups] intercepts = theta[(n_fixed + 1):n_coefficients];
  vector[n_extra] extra = theta[(n_coefficients + 1):n_all];

  if (!on_risks) {
    target += mixture_prior(head(beta, n_effects), prior_weight, prior_mean, prior_sd);
    if (rows(overall_shares) > 0) {
      target += overall_risk_prior(arm_levels * head(beta, n_effects + 1) + overall_offset, overall_shares);
    }
  } else if (family == 1) {
    vector[n_fixed] others = append_row(zeros_vector(n_effects + 1), tail(beta, n_fixed - n_effects - 1));
    target += standardised_risks_prior(arm_levels * head(beta, n_effects + 1),
                                       linear_predictor(x, others, group, intercepts), weight, risk_shapes,
                                       prior_weight, prior_mean, prior_sd);
  } else {
    target += log_risks_prior(log_risks(beta, extra[1]), arm_shares, risk_shapes,
                              prior_weight, prior_mean, prior_sd);
  }
  target += -0.5 * dot_product(nuisance_precision, square(head(theta, n_coefficients)));
  if (family == 1) {
    target += logistic_rows_lupmf(y | x, beta, group, intercepts, weight, weighted);
  } else if (family == 2) {
    target += log_binomial(arm_events, arm_others, arm_shares, log_risks(beta, extra[1]), extra[1]);
  } else if (family == 3) {
    target += power * negative_binomial_rows_lupmf(y | x, beta, group, intercepts, weight, weighted, log_exposure,
                                                   extra[1]);
    target += dispersion_prior(extra[1]);
  } else if (family == 4) {
    vector[n_extra - 1] log_gaps = tail(extra, n_extra - 1);
    vector[n_extra] cuts = cut_points(extra[1], middle_cut[1], log_gaps);
    target += power * logistic_rows_lupmf(y | x, beta, group, cut_intercepts(cuts, intercepts), weight, weighted);
    target += power * gap_terms(log_gaps, level_size) + normal_lupdf(cuts | 0, nuisance_sd) + sum(log_gaps);
  } else if (family == 5) {
    int n_earlier = n_fixed * (n_visits - 1);
    matrix[n_patterns, n_visits] log_sds
      = sd_offsets + to_matrix(segment(extra, n_earlier + 1, n_spreads * n_visits), n_spreads, n_visits, 0)[pattern_spread];
    if (n_visits == 1) {
      target += linear_one_visit(products, pattern_size, group_sizes, group_sums, beta, intercepts, log_sds[:, 1]);
    } else {
      target += linear_visits(products, observed, pattern_size, pattern_correlation, group_sizes, group_sums, loadings,
                              append_col(to_matrix(head(extra, n_earlier), n_fixed, n_visits - 1, 0), beta), intercepts,
                              log_sds, extra[(n_earlier + n_spreads * n_visits + 1):]);
    }
    target += normal_lupdf(extra | extra_mean, extra_sd);
  } else {
    target += power * cox(linear_predictor(x, beta, group, intercepts), event_row, with_ties, without_ties, through);
  }
}
