// The normal likelihood, from the sums and cross products of [design, outcomes] in each pattern: the participants of
// one arm who have the same visits. families/linear.py and families/covariances.py lay out the parameters.

real linear_one_visit(data array[] matrix products, data vector pattern_size, data matrix group_sizes,
                      data matrix group_sums, vector beta, vector intercepts, vector log_sds) {
  vector[rows(beta) + 1] to_residual = append_row(-beta, 1);
  vector[rows(log_sds)] precisions = exp(-2 * log_sds);
  real total = -dot_product(pattern_size, log_sds);
  for (p in 1:size(products)) {
    total -= 0.5 * precisions[p] * dot_product(to_residual, products[p] * to_residual);
  }
  if (rows(intercepts) > 0) {
    total += dot_product(intercepts, group_sums * to_vector(to_residual * precisions'));
    total -= 0.5 * dot_product(square(intercepts), group_sizes * precisions);
  }
  return total;
}

// From the partial correlations as Fisher's z, row by row.
matrix visit_correlation(vector z, int visits) {
  matrix[visits, visits] root = rep_matrix(0, visits, visits);
  int used = 0;
  for (i in 1:visits) {
    real left = 1;
    for (j in 1:(i - 1)) {
      used += 1;
      root[i, j] = left * tanh(z[used]);
      left /= cosh(z[used]);
    }
    root[i, i] = left;
  }
  return multiply_lower_tri_self_transpose(root);
}

// What groups add, given each one's slopes (`scores`) and information about its effects at the visits. Those effects are
// its intercept times the loadings, plus parts at the earlier visits that are integrated out. `between` holds the log
// SDs of these parts, then the logit of their correlation if there are several.
real group_effects(matrix scores, matrix information, vector intercepts, data vector loadings, vector between) {
  int visits = cols(scores);
  int earlier = visits - 1;
  real shared = earlier > 1 ? inv_logit(between[visits]) : 0;
  matrix[earlier, earlier] covariance
    = quad_form_diag(add_diag(rep_matrix(shared, earlier, earlier), 1 - shared), exp(head(between, earlier)));
  matrix[earlier, earlier] precision = inverse(covariance);
  real total = dot_product(intercepts, scores * loadings) - 0.5 * rows(scores) * log_determinant(covariance);
  for (g in 1:rows(scores)) {
    matrix[visits, visits] own = to_matrix(information[g], visits, visits);
    vector[visits] explained = intercepts[g] * (own * loadings);
    matrix[earlier, earlier] root = cholesky_decompose(symmetrize_from_lower_tri(precision + own[:earlier, :earlier]));
    total += 0.5 * dot_self(mdivide_left_tri_low(root, head(scores[g]' - explained, earlier)));
    total -= 0.5 * intercepts[g] * dot_product(explained, loadings) + sum(log(diagonal(root)));
  }
  return total;
}

// `log_sds` is by pattern and visit. `others` holds each correlation's parameters, then those between groups.
real linear_visits(data array[] matrix products, data matrix observed, data vector pattern_size,
                   array[] int pattern_correlation, data matrix group_sizes, data matrix group_sums,
                   data vector loadings, matrix coefficients, vector intercepts, matrix log_sds, vector others) {
  int visits = cols(observed);
  int n_columns = rows(products[1]);
  int n_partials = choose(visits, 2);
  int grouped = rows(intercepts) > 0;
  matrix[n_columns, visits] to_residuals = append_row(-coefficients, identity_matrix(visits));
  array[max(pattern_correlation)] matrix[visits, visits] correlations;
  for (c in 1:size(correlations)) {
    correlations[c] = visit_correlation(segment(others, (c - 1) * n_partials + 1, n_partials), visits);
  }
  matrix[grouped * size(products) * n_columns, visits] weighted;
  matrix[grouped * size(products), visits * visits] precisions;
  matrix[visits, visits] inverted;
  real log_size;
  real total = -dot_product(pattern_size, rows_dot_product(log_sds, observed));
  for (p in 1:size(products)) {
    // The arms' patterns with the same visits follow one another, and share this work if they share a correlation.
    if (p == 1 || size(correlations) > 1 || squared_distance(observed[p], observed[p - 1]) > 0) {
      // An unobserved visit gets a variance of 1 by itself, which changes neither determinant nor inverse.
      matrix[visits, visits] own
        = correlations[pattern_correlation[p]] .* (observed[p]' * observed[p]) + diag_matrix(1 - observed[p]');
      inverted = inverse(own);
      log_size = log_determinant_spd(own);
    }
    matrix[visits, visits] precision = quad_form_diag(inverted, observed[p] .* exp(-log_sds[p]));
    total -= 0.5 * (pattern_size[p] * log_size + trace_gen_quad_form(precision, products[p], to_residuals));
    if (grouped) {
      weighted[((p - 1) * n_columns + 1):(p * n_columns)] = to_residuals * precision;
      precisions[p] = to_row_vector(precision);
    }
  }
  if (grouped) {
    total += group_effects(group_sums * weighted, group_sizes * precisions, intercepts, loadings,
                           others[(size(correlations) * n_partials + 1):]);
  }
  return total;
}
