# The recomputed posteriors in tests/evidence/test_published_results.py and tests/calculators/test_quick.py.
show <- function(label, values) cat(label, ":", format(values, digits = 5), "\n")

# The likelihood of a log ratio, with the other parameter integrated out. `x` is events and size, treated then control.
# For an odds ratio the overall risk is uniform. For a risk ratio the larger risk u has the density c + 2(1 - c)u, where
# c is the overall risk over u.
effects <- (-3000:2999 + 0.5) / 1000
both_arms <- function(x, treated, control) dbinom(x[1], x[2], treated) * dbinom(x[3], x[4], control)
odds_ratio <- function(x) sapply(effects, function(effect) {
  level <- seq(-6, 6, 0.02)
  sum(both_arms(x, plogis(level + effect), plogis(level)) * (x[2] * dlogis(level + effect) + x[4] * dlogis(level)))
})
risk_ratio <- function(x) sapply(effects, function(effect) {
  larger <- (1:500 - 0.5) / 500
  parts <- pmin(1, exp(c(effect, -effect)))
  overall <- weighted.mean(parts, x[c(2, 4)])
  sum(both_arms(x, larger * parts[1], larger * parts[2]) * (overall + 2 * (1 - overall) * larger))
})
below <- function(ratios, heights) approx(effects + 0.0005, cumsum(heights) / sum(heights), log(ratios))$y

nexit <- c(203, 783, 105, 719)
fit <- glm(cbind(nexit[c(1, 3)], nexit[c(2, 4)] - nexit[c(1, 3)]) ~ c(1, 0), binomial)
show("NEXit's odds ratio and limits", exp(c(coef(fit)[2], confint.default(fit)[2, ])))
show("NEXit above 2.5", 1 - below(2.5, odds_ratio(nexit)))

eolia <- c(44, 124, 57, 125)
likelihood <- risk_ratio(eolia)
for (prior in list(c(1, 10), c(0.67, 0.25), c(0.78, 0.15), c(1, 0.24), c(1, 0.15)))
  show("EOLIA below 0.67, 0.8, 0.9 and 1", below(c(0.67, 0.8, 0.9, 1), likelihood * dnorm(effects, log(prior[1]), prior[2])))
show("EOLIA on the odds ratio", below(1, odds_ratio(eolia) * dnorm(effects, 0, 0.15)))

# By the normal likelihood. A prior is the mean and SD of the log ratio.
se_of <- function(limits, level = 0.95) diff(limits) / 2 / qnorm((1 + level) / 2)
updated <- function(estimate, se, prior = c(0, Inf)) {
  precisions <- c(se, prior[2])^-2
  c(weighted.mean(c(estimate, prior[1]), precisions), sum(precisions)^-0.5)
}
under <- function(ratios, normal) pnorm(log(ratios), normal[1], normal[2])

show("HAP", pnorm(-6, -7.57, se_of(c(-10.27, -4.86))))
show("Lappe", under(1, updated(log(0.7), se_of(log(c(0.47, 1.02))))))
show("EOLIA", under(1, updated(log(0.7782), se_of(log(c(0.5736, 1.0557))), c(0, 0.15))))
show("A 99% interval", under(1, updated(log(0.86), se_of(log(c(0.68, 1.08)), 0.99))))
for (prior in list(c(0, Inf), c(0, 0.355), c(-0.41, 0.4), c(0.41, 0.8))) {
  art <- updated(log(277 / 224 * 258 / 251), sqrt(sum(1 / c(277, 224, 251, 258))), prior)
  show("ART above 1 and 1.25, and within 1.1", c(1 - under(c(1, 1.25), art), diff(under(c(1 / 1.1, 1.1), art))))
}
expert <- updated(-0.73597, 0.36227, c(-0.255, 0.13))
doubter <- updated(-0.73597, 0.36227, c(0, se_of(log(c(0.5, 2)))))
show("GREAT", c(exp(qnorm(c(0.5, 0.025, 0.975), expert[1], expert[2])), under(1, expert), 1 - under(1, doubter)))

se <- se_of(log(c(0.55, 1.02)))
show("A hazard ratio under a hopeful prior", under(1, updated(log(0.75), se, c(log(0.78), 0.15))))
show("Its BF01", dnorm(log(0.75), 0, se) / dnorm(log(0.75), 0, sqrt(se^2 + c(0.355, 1, 10, 1000)^2)))
