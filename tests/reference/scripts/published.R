# Expected values of tests/evidence/test_earlier_trials.py and test_published_results.py.
options(digits = 7)
crins <- rbind(c(14, 61, 15, 20), c(16, 28, 19, 28), c(3, 18, 8, 12), c(9, 54, 29, 54), c(4, 36, 11, 36), c(0, 50, 3, 34))
sparse <- rbind(c(2, 357, 0, 176), c(1, 391, 1, 207), c(0, 774, 1, 185), c(1, 213, 0, 109), c(0, 232, 0, 116),
                c(5, 110, 2, 114), c(3, 284, 0, 135), c(0, 43, 0, 47), c(15, 2635, 9, 2634), c(1, 89, 0, 88))

conditional <- function(x, effect) sapply(effect, function(e) {
  k <- max(0, x[1] + x[3] - x[4]):min(x[2], x[1] + x[3])
  terms <- dhyper(k, x[2], x[4], x[1] + x[3], log = TRUE) + e * k
  exp(terms - max(terms))[k == x[1]] / sum(exp(terms - max(terms)))
})
profile <- function(x, range, treated) {
  height <- function(p) dbinom(x[1], x[2], min(max(treated(p), 0), 1), log = TRUE) + dbinom(x[3], x[4], p, log = TRUE)
  exp(optimize(height, range, maximum = TRUE, tol = 1e-12)$objective)
}
risk_ratio <- function(x, effect) sapply(exp(effect), function(r) profile(x, c(0, min(1, 1 / r)), function(p) p * r))
difference <- function(x, effect) sapply(effect, function(d)
  if (abs(d) < 0.999) profile(x, c(max(0, -d), min(1, 1 - d)), function(p) p + d) else 0)

# Even grids over each trial's effect, the mean and tau. Gives the mean's mean and SD, and tau's mean.
brute_force <- function(trials, likelihood, effects, means, half_normal, mean_sd) {
  heights <- t(apply(trials, 1, likelihood, effects))
  taus <- (1:100 - 0.5) / 20 * half_normal
  mass <- sapply(taus, function(tau) {
    kernel <- outer(effects, means, dnorm, tau)
    exp(colSums(log(heights %*% kernel / rep(colSums(kernel), each = nrow(trials))))) *
      dnorm(means, 0, mean_sd) * dnorm(tau, 0, half_normal)
  })
  mass <- mass / sum(mass)
  mean <- sum(mass * means)
  c(mean = mean, sd = sqrt(sum(mass * (means - mean)^2)), tau = sum(colSums(mass) * taus))
}
logs <- seq(-10, 10, 0.01)
print(brute_force(crins, conditional, logs, seq(-5, 2, 0.05), 0.5, 4))
print(brute_force(sparse, conditional, logs, seq(-3, 5, 0.05), 0.5, 4))
print(brute_force(sparse, risk_ratio, logs, seq(-3, 5, 0.05), 0.5, 4))
print(brute_force(crins, difference, seq(-3, 3, 0.002), seq(-1, 0.5, 0.01), 0.1, 1e6))

# The conditional estimate of a common odds ratio.
print(mantelhaen.test(array(t(cbind(sparse[, 1], sparse[, 3], sparse[, 2] - sparse[, 1], sparse[, 4] - sparse[, 3])),
                            c(2, 2, nrow(sparse))), exact = TRUE)$estimate)

for (x in list(c(0, 20, 5, 20), c(14, 61, 15, 20))) {
  print(fisher.test(rbind(c(x[1], x[2] - x[1]), c(x[3], x[4] - x[3])))$conf.int)
  print(DescTools::BinomDiffCI(x[1], x[2], x[3], x[4], method = "mn"))
}

# Fragility: Fisher's P values.
for (x in list(c(15, 40, 6, 40), c(15, 40, 5, 40), c(1, 100, 9, 100), c(15, 40, 7, 40)))
  print(fisher.test(rbind(c(x[1], x[2] - x[1]), c(x[3], x[4] - x[3])))$p.value)
