# The expected values of tests/models/test_groups.py and test_counts_and_checks.py.
# Run from the repository's root, with the project's Python first on the PATH.
suppressMessages({library(survival); library(lme4); library(glmmTMB); library(ordinal); library(sandwich)})
options(digits = 8)

rows <- function(call) {
  code <- sprintf("import sys; sys.path[:0] = ['tests']; import public_data; from simulated_groups import *; %s.to_csv(sys.stdout)", call)
  read.csv(text = system2("python", c("-c", shQuote(code)), stdout = TRUE))
}
show <- function(name, ...) cat(name, format(c(...)), "\n")
wald <- function(fit, term) coef(summary(fit))[term, 1:2]
mixed <- function(name, fit, term) show(name, wald(fit, term), attr(VarCorr(fit)[[1]], "stddev"))

indo <- read.csv("data/indomethacin.csv")
fit <- glmer(outcome == "1_yes" ~ rx + risk + age + gender + (1 | site), indo, binomial, nAGQ = 15)
mixed("sites", fit, 2)
show("  risks", sapply(sort(unique(indo$rx)), function(arm) mean(predict(fit, transform(indo, rx = arm), type = "response"))))
mixed("binary clusters", glmer(y ~ ap + week + (1 | ID), MASS::bacteria, binomial, nAGQ = 15), 2)

epil <- rows("public_data.load('MASS', 'epil')")
x <- model.matrix(~ trt + lbase + lage, epil)
z <- seq(-8, 8, length.out = 801)
loss <- function(p) {
  each <- rowsum(matrix(dnbinom(epil$y, exp(p[6]), mu = exp(outer(drop(x %*% p[1:4]), p[5] * z, "+")), log = TRUE), nrow(x)), epil$subject)
  -sum(log(exp(each) %*% (dnorm(z) * (z[2] - z[1]))))
}
fit <- optim(c(1.8, -0.3, 1, 0.3, 0.5, 2), loss, method = "BFGS", hessian = TRUE, control = list(reltol = 1e-12))
show("count clusters", fit$par[2], sqrt(solve(fit$hessian)[2, 2]), fit$par[5])

koch <- rows("public_data.load('geepack', 'koch')")
mixed("ordinal clusters", clmm(factor(y) ~ trt + day + (1 | id), data = koch, nAGQ = 15), "trt")

pairs <- aggregate(y ~ arm + f + site, rows("matched_clusters()"), sum)
fit <- glmmTMB(cbind(y, 100 - y) ~ arm + factor(f) + (1 | site), pairs, binomial, REML = TRUE)
show("matched clusters", coef(summary(fit))$cond["arm", 1:2], sqrt(VarCorr(fit)$cond$site[1]))
show("  paired t", t.test(with(pairs, qlogis(y[arm == 1] / 100) - qlogis(y[arm == 0] / 100)))$conf.int)

for (call in c("small_strata()", "small_strata(size=2)", "uneven_strata()")) {
  show(call, coef(summary(clogit(y ~ arm + x + strata(f), rows(call))))["arm", c(1, 3)])
}
strata <- rows("small_strata()")
fit <- glm(y ~ arm + x, binomial, strata)
difference <- marginaleffects::avg_comparisons(fit, variables = "arm", vcov = vcovCL(fit, ~f, type = "HC1"))
show("  risk difference", difference$estimate, difference$std.error)
mixed("ordinal strata", clmm(factor(y) ~ arm + x + (1 | f), data = rows("small_strata('ordinal')"), nAGQ = 15), "arm")
show("continuous strata", wald(lm(y ~ arm + x + factor(f), rows("small_strata('continuous')")), "arm"))
show("ordinary factor", wald(glm(y ~ arm + x + factor(f), binomial, rows("small_strata(strata=8, size=20)")), "arm"))

fit <- glm(c(162, 8) ~ c(0, 1), poisson, offset = log(c(2222, 2214)))
show("person-years", wald(fit, 2))
share <- qbeta(c(0.5, 0.025, 0.975), 8, 162)
show("  flat posterior", share / (1 - share) * 2222 / 2214)

scale <- rows("many_levels(n=1000, levels=5)")
seen <- table(scale$arm, scale$y)
expected <- rowSums(seen) * predict(clm(y ~ arm, data = transform(scale, y = factor(y))), data.frame(arm = 0:1))$fit
show("proportional odds", sum((seen - expected)^2 / expected))
