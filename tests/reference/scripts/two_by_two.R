# Prints the expected values of tests/models/test_two_by_two.py, and one of test_groups.py.
library(DescTools)

tables <- list(
  c(0, 100, 30, 100), c(12, 150, 0, 150), c(60, 60, 45, 60), c(30, 30, 29, 30), c(1, 10, 9, 10),
  c(0, 30, 0, 30), c(5, 100, 1, 100), c(96, 100, 99, 100), c(138, 150, 150, 150), c(3, 225, 0, 225)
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

# Gart and Nam's limits, which solve z - skewness (z_0.975^2 - 1) / 6 = -+z_0.975. The wider of those and the above stands.
unskewed_limit <- function(x, side) {
  plain <- ratio_limit(x, side)
  if (!is.finite(log(plain))) return(plain)
  corrected <- function(ratio) {
    log_likelihood <- function(p) dbinom(x[1], x[2], ratio * p, log = TRUE) + dbinom(x[3], x[4], p, log = TRUE)
    p0 <- optimize(log_likelihood, c(0, min(1, 1 / ratio)), maximum = TRUE, tol = 1e-14)$maximum
    p1 <- ratio * p0
    variance <- (p1 * (1 - p1) / x[2] + ratio^2 * p0 * (1 - p0) / x[4]) * (x[2] + x[4]) / (x[2] + x[4] - 1)
    third <- p1 * (1 - p1) * (1 - 2 * p1) / x[2]^2 - ratio^3 * p0 * (1 - p0) * (1 - 2 * p0) / x[4]^2
    side * (ratio_statistic(x, ratio) - third / variance^1.5 * (qnorm(0.975)^2 - 1) / 6) + qnorm(0.975)
  }
  if (corrected(plain) < 0) return(plain)
  exp(uniroot(function(b) corrected(exp(b)), log(plain) + c(0, 4 * side), tol = 1e-10)$root)
}

for (x in list(c(0, 1000, 1, 333), c(2, 300, 3, 100), c(5, 100, 1, 100), c(44, 45, 15, 15))) {
  cat(x, ":", signif(c(unskewed_limit(x, -1), unskewed_limit(x, 1)), 6), "\n")
}

# Exact mid-P limits of an odds ratio, and the one-sided mid-P value for non-inferiority at a margin of 3.
below <- function(x, ratio) {
  tail <- function(side) fisher.test(cbind(x[c(1, 3)], x[c(2, 4)] - x[c(1, 3)]), or = ratio, alternative = side)$p.value
  (tail("less") + 1 - tail("greater")) / 2
}
for (x in list(c(0, 45, 1, 15), c(2, 45, 2, 15))) {
  upper <- exp(uniroot(function(b) below(x, exp(b)) - 0.025, c(-5, 9), tol = 1e-10)$root)
  cat(x, ":", signif(c(upper, below(x, 3)), 6), "\n")
}
