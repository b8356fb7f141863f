// A level's probability is that of lying above the cut point below it, times that of lying under the one above it,
// times a term in the gap between the two. So the model is a logistic regression with up to two rows a participant,
// whose intercept is their group's less a cut point.
// Stan's own `ordered_logistic_glm` is slower, and takes neither weights nor varying intercepts.

// From the value of one cut point, which one it is, and the log of each gap.
vector cut_points(real value, int which, vector log_gaps) {
  vector[rows(log_gaps) + 1] from_first = cumulative_sum(append_row(0, exp(log_gaps)));
  return value + from_first - from_first[which];
}

// For each group in turn, one intercept for each cut point.
vector cut_intercepts(vector cuts, vector intercepts) {
  if (rows(intercepts) == 0) {
    return -cuts;
  }
  return to_vector(rep_matrix(intercepts', rows(cuts)) - rep_matrix(cuts, rows(intercepts)));
}

// The terms in the gaps, given how many participants have each inner level.
real gap_terms(vector log_gaps, vector level_size) {
  return dot_product(level_size, log1m_exp(-exp(log_gaps)));
}
