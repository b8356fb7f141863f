// Cox's partial likelihood with Efron's ties. Rows run from the latest time to the earliest, events last among ties.
// For each event, the first `with_ties` rows are at risk, and it lies a share `through` of the way through its ties.
real cox(vector eta, array[] int event_row, array[] int with_ties, array[] int without_ties, vector through) {
  vector[rows(eta)] running = cumulative_sum(exp(eta));
  if (max(through) == 0) {
    return sum(eta[event_row]) - sum(log(running[with_ties]));
  }
  vector[rows(eta) + 1] from_zero = append_row(0, running);
  array[size(event_row)] int after_zero;
  for (i in 1:size(event_row)) {
    after_zero[i] = without_ties[i] + 1;
  }
  return sum(eta[event_row]) - sum(log((1 - through) .* running[with_ties] + through .* from_zero[after_zero]));
}
