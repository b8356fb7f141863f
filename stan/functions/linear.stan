// A normal likelihood over one or more visits, from the cross products of [design, arms, outcomes] in each pattern of
// observed visits. `extra` holds the shifts of the earlier visits by arm, then the lower triangle of the covariance's
// Cholesky factor, row by row, with its diagonal as logarithms.
real linear(array[] matrix products, matrix observed, vector pattern_size, vector coefficients, vector extra) {
  int visits = cols(observed);
  int arms = rows(products[1]) - rows(coefficients) - visits;
  if (visits == 1) {
    vector[rows(products[1])] residual = append_row(append_row(-coefficients, zeros_vector(arms)), 1);
    return -pattern_size[1] * extra[1] - 0.5 * dot_product(residual, products[1] * residual) * exp(-2 * extra[1]);
  }
  int used = arms * (visits - 1);
  matrix[arms, visits] shifts = append_col(to_matrix(head(extra, used), arms, visits - 1, 0), zeros_vector(arms));
  matrix[rows(products[1]), visits] residuals
    = append_row(-append_row(rep_matrix(coefficients, visits), shifts), identity_matrix(visits));
  matrix[visits, visits] root = rep_matrix(0, visits, visits);
  for (i in 1:visits) {
    for (j in 1:i) {
      used += 1;
      root[i, j] = i == j ? exp(extra[used]) : extra[used];
    }
  }
  matrix[visits, visits] covariance = multiply_lower_tri_self_transpose(root);
  real total = 0;
  for (p in 1:size(products)) {
    // An unobserved visit gets a variance of 1 by itself, and no residual.
    matrix[visits, visits] both = observed[p]' * observed[p];
    matrix[visits, visits] own = covariance .* both + diag_matrix(1 - observed[p]');
    matrix[visits, visits] squares = (residuals' * (products[p] * residuals)) .* both;
    total += pattern_size[p] * log_determinant(own) + sum(inverse(own) .* squares);
  }
  return -0.5 * total;
}
