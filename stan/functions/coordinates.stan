// The parameters at the point z of a standard normal, were the posterior normal with this precision along each axis.
// The precision follows the SD of the varying coefficients, which removes their funnel whether data are few or many.
vector from_coordinates(vector z, matrix basis, vector centre, vector precision) {
  return basis * (centre ./ precision + z .* inv_sqrt(precision));
}

vector linear_predictor(matrix x, vector beta, array[] int group, vector intercepts) {
  if (num_elements(intercepts) > 0) {
    return x * beta + intercepts[group];
  }
  return x * beta;
}
