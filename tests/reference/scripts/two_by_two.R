# Prints the expected values of tests/models/test_two_by_two.py.
library(DescTools)

tables <- list(
  c(0, 100, 30, 100), c(12, 150, 0, 150), c(60, 60, 45, 60), c(30, 30, 29, 30), c(1, 10, 9, 10),
  c(0, 30, 0, 30), c(5, 100, 1, 100), c(96, 100, 99, 100), c(138, 150, 150, 150)
)

# Miettinen and Nurminen's statistic for a ratio, with the restricted risks found numerically.
ratio_statistic <- function(x, ratio) {
  log_likelihood <- function(p) dbinom(x[1], x[2], ratio * p, log = TRUE) + dbinom(x[3], x[4], p, log = TRUE)
  p <- optimize(log_likelihood, c(0, min(1, 1 / ratio)), maximum = TRUE, tol = 1e-14)$maximum
  variance <- ratio * p * (1 - ratio * p) / x[2] + ratio^2 * p * (1 - p) / x[4]
  (x[1] / x[2] - ratio * x[3] / x[4]) / sqrt(variance * (x[2] + x[4]) / (x[2] + x[4] - 1))
}

ratio_limit <- function(x, side) {
  if (x[if (side < 0) 1 else 3] == 0) return(exp(side * Inf))
  exp(uniroot(function(b) ratio_statistic(x, exp(b)) + side * qnorm(0.975), c(-9, 9), tol = 1e-10)$root)
}

for (x in tables) {
  difference <- BinomDiffCI(x[1], x[2], x[3], x[4], method = "mn")[2:3]
  cat(x, ":", signif(difference, 6), signif(c(ratio_limit(x, -1), ratio_limit(x, 1)), 6), "\n")
}
