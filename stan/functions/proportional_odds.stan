// From the first cut point and the log of each gap.
vector cut_points(vector extra) {
  return cumulative_sum(append_row(extra[1], exp(tail(extra, rows(extra) - 1))));
}

real proportional_odds_rows_lpmf(array[] int y, matrix x, vector beta, array[] int group, vector intercepts,
                                 vector weight, int weighted, vector cuts) {
  if (weighted || num_elements(intercepts) > 0) {
    // The logistic distribution has nothing left at 700, which so stands for an end of the scale.
    vector[rows(x)] eta = linear_predictor(x, beta, group, intercepts);
    vector[rows(cuts) + 1] low = append_row(-700, cuts);
    vector[rows(cuts) + 1] high = append_row(cuts, 700);
    vector[rows(cuts) + 1] log_width = log1m_exp(low - high);
    return dot_product(weight, log_inv_logit(high[y] - eta) + log_inv_logit(eta - low[y]) + log_width[y]);
  }
  return ordered_logistic_glm_lupmf(y | x, beta, cuts);
}
