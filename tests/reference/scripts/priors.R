# The values from R in tests/evidence/test_priors.py.
show <- function(label, values) cat(label, ":", format(values, digits = 7), "\n")

show("SDs that leave 5%, 15% and 30% beyond no effect from 0.66", -log(0.66) / qnorm(c(0.95, 0.85, 0.7)))
show("SDs with 95% within a factor of 2 and of 1.5", log(c(2, 1.5)) / qnorm(0.975))

# The posterior median after an estimate, by integration.
weak <- function(x) 0.9 * dnorm(x) + 0.1 * dnorm(x, 0, 5)
median_after <- function(estimate, se) {
  ends <- estimate + c(-12, 12) * se
  below <- function(to) integrate(function(x) weak(x) * dnorm(estimate, x, se), ends[1], to, rel.tol = 1e-10, abs.tol = 0)$value
  uniroot(function(x) below(x) / below(ends[2]) - 0.5, estimate + c(-5, 5) * se, tol = 1e-10)$root
}
show("Odds ratios under weak", exp(c(median_after(log(0.66), 0.26), median_after(log(156), 0.35))))

# The model of bayesmeta's example, with N(0, 4) on the mean and a half-normal(0.5) on tau. Given tau all is normal.
crins <- metafor::escalc("OR", ai = c(14, 16, 3, 9, 4, 0), n1i = c(61, 28, 18, 54, 36, 50),
                         ci = c(15, 19, 8, 29, 11, 3), n2i = c(20, 28, 12, 54, 36, 34))
tau <- (1:5000 - 0.5) / 1000
precisions <- 1 / outer(crins$vi, tau^2, "+")
variances <- 1 / (colSums(precisions) + 1 / 16)
means <- variances * colSums(precisions * as.vector(crins$yi))
weights <- prop.table(dnorm(tau, 0, 0.5) * sapply(tau, function(each) {
  mvtnorm::dmvnorm(as.vector(crins$yi), sigma = diag(crins$vi + each^2) + 16)
}))
mean <- sum(weights * means)
sd_with <- function(extra) sqrt(sum(weights * (variances + extra + (means - mean)^2)))
show("Crins: the mean and its SD", c(mean, sd_with(0)))
show("Tau's mean, and its chance of passing 1", c(sum(weights * tau), sum(weights[tau > 1])))
median <- uniroot(function(x) sum(weights * pnorm(x, means, sqrt(variances + tau^2))) - 0.5, c(-3, 0), tol = 1e-10)$root
show("A new trial's median and SD", c(median, sd_with(tau^2)))

# The Cochrane prior's components after z = 1.96.
sds <- c(0.61, 1.42, 2.16, 5.64)
weights <- prop.table(c(0.32, 0.31, 0.30, 0.07) * dnorm(1.96, 0, sqrt(1 + sds^2)))
kept <- sds^2 / (1 + sds^2)
show("Cochrane: the share kept, and the chance of the right sign", c(sum(weights * kept), sum(weights * pnorm(1.96 * sqrt(kept)))))
